freshet_library(test_databases
  SOURCES test_database.cpp
  PUBLIC freshet::sql freshet::test_support GTest::gtest)
target_compile_options(freshet_test_databases PRIVATE -O0)

freshet_test(sql
  SOURCES database_test.cpp join_test.cpp lookup_test.cpp table_test.cpp types_test.cpp
  LINK freshet::test_databases)

freshet_test(sql_steps SOURCES steps_test.cpp LINK freshet::test_databases)
add_dependencies(sql_steps_test sql_plugin)
target_compile_definitions(sql_steps_test PRIVATE
  PROGRAM="$<TARGET_FILE:sql_plugin>"
  EXAMPLE="${PROJECT_SOURCE_DIR}/examples/sql_plugin")

freshet_add_folders(sync)
