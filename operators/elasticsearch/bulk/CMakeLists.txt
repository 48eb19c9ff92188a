target_sources(freshet_elasticsearch PRIVATE
  ../es_index_bolt.cpp ../es_target.cpp ../es_tuple_mapper.cpp
  bulk_batch.cpp bulk_reply.cpp bulk_writer.cpp document_gate.cpp history.cpp indices.cpp
  mapped_values.cpp order_rules.cpp pipeline_probe.cpp refresh.cpp tally.cpp write_encoder.cpp
  write_settings.cpp writer_marker.cpp)
target_link_libraries(freshet_elasticsearch PRIVATE xxhash::inline)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_index_bolt.hpp
  operators/elasticsearch/es_target.hpp
  operators/elasticsearch/es_tuple_mapper.hpp)
