find_package(Boost 1.81 REQUIRED CONFIG GLOBAL COMPONENTS url)

freshet_library(http
  SOURCES message.cpp secret.cpp url.cpp
  API auth.hpp message.hpp options.hpp secret.hpp url.hpp
  PUBLIC freshet::topology
  PRIVATE Boost::url)
