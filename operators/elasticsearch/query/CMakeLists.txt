target_sources(freshet_elasticsearch PRIVATE
  held_inputs.cpp query_task.cpp question_batch.cpp sourced_reply.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS operators/elasticsearch/es_query.hpp)
