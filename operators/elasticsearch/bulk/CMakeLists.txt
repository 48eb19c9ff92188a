set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_index_bolt.hpp
  operators/elasticsearch/es_target.hpp
  operators/elasticsearch/es_tuple_mapper.hpp)
