if(NOT TARGET freshet::multilang)
  return()
endif()

freshet_library(storm
  SOURCES host.cpp host_input.cpp serve.cpp served_bolt.cpp served_spout.cpp
  API serve.hpp
  PUBLIC freshet::runtime freshet::multilang)
