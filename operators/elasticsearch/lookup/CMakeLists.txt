target_sources(freshet_elasticsearch PRIVATE mget.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS operators/elasticsearch/es_lookup_bolt.hpp)
