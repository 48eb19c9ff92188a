set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  topology/transactional/aggregate.hpp
  topology/transactional/state.hpp
  topology/transactional/stream.hpp)
