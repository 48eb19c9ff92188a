freshet_library(test_databases
  SOURCES test_database.cpp
  PUBLIC freshet::sql freshet::test_support GTest::gtest)
target_compile_options(freshet_test_databases PRIVATE -O0)

freshet_test(sql SOURCES database_test.cpp types_test.cpp LINK freshet::test_databases)

freshet_add_folders(sync)
