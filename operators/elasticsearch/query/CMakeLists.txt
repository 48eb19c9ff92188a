target_sources(freshet_elasticsearch PRIVATE sourced_reply.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS operators/elasticsearch/es_query.hpp)
