target_sources(freshet_elasticsearch PRIVATE es_checkpoints.cpp patient_calls.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_checkpoints.hpp
  operators/elasticsearch/es_state.hpp)
