cmake_minimum_required(VERSION 4.4)
project(freshet VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Streams data into and out of Elasticsearch and OpenSearch")

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Freshet needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}: set CXX to its g++.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

option(FRESHET_DEVELOP "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

set(FRESHET_CONNECTORS transform schedule feed queue amqp kafka sql multilang)

include(cmake/targets.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# A folder joins the build by having a CMakeLists.txt. Each depends only on those before it.
freshet_add_folders(topology proto runtime operators/http operators/elasticsearch operators/scalars
                    operators/file)
list(TRANSFORM FRESHET_CONNECTORS PREPEND operators/ OUTPUT_VARIABLE connector_folders)
freshet_add_folders(${connector_folders} storm)

add_library(freshet_library INTERFACE)
add_library(freshet::freshet ALIAS freshet_library)
freshet_expose(freshet_library INTERFACE freshet.hpp)
target_link_libraries(freshet_library INTERFACE freshet::runtime freshet::elasticsearch freshet::file)

freshet_add_folders(cli)

if(FRESHET_DEVELOP)
  enable_testing()
  freshet_add_folders(tests examples bench)
endif()
