target_sources(freshet_topology PRIVATE
  aggregate.cpp aggregator.cpp coordinator.cpp document_layout.cpp group_key.cpp members_bolt.cpp
  progress.cpp query_bolt.cpp source_reader.cpp stamp.cpp state_bolt.cpp stream.cpp total.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  topology/transactional/aggregate.hpp
  topology/transactional/state.hpp
  topology/transactional/stream.hpp)
