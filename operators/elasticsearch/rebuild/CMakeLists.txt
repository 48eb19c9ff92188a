target_sources(freshet_elasticsearch PRIVATE
  admin.cpp alias_state.cpp es_alias.cpp es_rebuild.cpp index_definition.cpp rebuild_lock.cpp
  sealing.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/es_alias.hpp
  operators/elasticsearch/es_rebuild.hpp)
