target_sources(freshet_elasticsearch PRIVATE freeze_fence.cpp lease.cpp takeover_fence.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS operators/elasticsearch/es_fence.hpp)
