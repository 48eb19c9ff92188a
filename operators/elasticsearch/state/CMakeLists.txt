target_sources(freshet_elasticsearch PRIVATE
  checkpoint_index.cpp document_writes.cpp es_state.cpp exchange.cpp inner_task.cpp
  keyed_documents.cpp patient_calls.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_checkpoints.hpp
  operators/elasticsearch/es_state.hpp)
