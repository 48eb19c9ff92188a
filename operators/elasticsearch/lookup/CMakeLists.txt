target_sources(freshet_elasticsearch PRIVATE
  ../es_lookup_bolt.cpp lookup_cache.cpp lookup_task.cpp mget.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS operators/elasticsearch/es_lookup_bolt.hpp)
