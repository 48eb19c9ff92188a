find_package(Boost 1.81 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# Apart from the rest, and optimised, because the benchmarks use it too.
freshet_library(test_http
  SOURCES http.cpp http_server.cpp port.cpp
  PUBLIC Threads::Threads
  PRIVATE Boost::headers ZLIB::ZLIB)
target_compile_definitions(freshet_test_http PRIVATE ZLIB_CONST)

freshet_library(test_support
  SOURCES bulk_items.cpp child_process.cpp fault_proxy.cpp faults.cpp partial_bulk.cpp raw_json.cpp
          search_server.cpp temp_dir.cpp
  PUBLIC freshet::test_http)
target_compile_options(freshet_test_support PRIVATE -O0)

freshet_test(support SOURCES support_test.cpp LINK freshet::test_support)
