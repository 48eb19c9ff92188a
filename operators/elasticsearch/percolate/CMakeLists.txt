target_sources(freshet_elasticsearch PRIVATE
  ../es_percolate_bolt.cpp ../es_percolator.cpp percolate_batch.cpp search.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_percolate_bolt.hpp
  operators/elasticsearch/es_percolator.hpp)
