set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_percolate_bolt.hpp
  operators/elasticsearch/es_percolator.hpp)
