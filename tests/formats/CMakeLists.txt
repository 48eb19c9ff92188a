freshet_test(formats
  SOURCES server_test.cpp state_test.cpp wire_test.cpp
  LINK freshet::freshet freshet::feed freshet::kafka freshet::proto freshet::schedule
       freshet::sql_sync freshet::test_support cppzmq)
target_compile_definitions(formats_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
