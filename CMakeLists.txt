cmake_minimum_required(VERSION 4.4)
project(freshet VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Streams data into and out of Elasticsearch and OpenSearch")

# Only the fuzzers are built with Clang, by the preset that sets FRESHET_FUZZ.
if(NOT FRESHET_FUZZ AND
   (NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "Freshet needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}: set CXX to its g++.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(CMakeDependentOption)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(FRESHET_CONNECTORS transform schedule feed amqp kafka sql multilang)
set(whole ON)
foreach(component IN LISTS FRESHET_CONNECTORS ITEMS cli)
  string(TOUPPER "FRESHET_WITH_${component}" wanted)
  option(${wanted} "Build freshet::${component}" ${PROJECT_IS_TOP_LEVEL})
  if(NOT ${wanted})
    list(REMOVE_ITEM FRESHET_CONNECTORS ${component})
    set(whole OFF)
  endif()
endforeach()
if(FRESHET_WITH_AMQP OR FRESHET_WITH_KAFKA)
  list(PREPEND FRESHET_CONNECTORS queue)
endif()
if(FRESHET_WITH_SQL AND NOT FRESHET_WITH_TRANSFORM)
  list(PREPEND FRESHET_CONNECTORS transform)
endif()
cmake_dependent_option(FRESHET_DEVELOP "Build the tests, examples and benchmarks"
                       ${PROJECT_IS_TOP_LEVEL} whole OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# A folder joins the build by having a CMakeLists.txt. Each depends only on those before it.
freshet_add_folders(topology proto runtime operators/http operators/elasticsearch operators/scalars
                    operators/file)
list(TRANSFORM FRESHET_CONNECTORS PREPEND operators/ OUTPUT_VARIABLE connector_folders)
freshet_add_folders(${connector_folders} storm)

add_library(freshet_library INTERFACE)
freshet_export(freshet_library freshet)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS freshet.hpp)
freshet_expose(freshet_library INTERFACE freshet.hpp)
target_link_libraries(freshet_library INTERFACE freshet::runtime freshet::elasticsearch freshet::file)

if(FRESHET_WITH_CLI)
  add_subdirectory(cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(FRESHET_DEVELOP)
  enable_testing()
  freshet_add_folders(tests examples bench)
endif()
