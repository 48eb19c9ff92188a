freshet_test(sql_pipeline
  SOURCES commands_test.cpp freshness_test.cpp
  LINK freshet::elasticsearch freshet::test_databases freshet::test_kafka)
target_compile_definitions(sql_pipeline_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "EXAMPLE=\"${PROJECT_SOURCE_DIR}/examples/sql\"")
add_dependencies(sql_pipeline_test freshet)
freshet_expose(sql_pipeline_test PRIVATE tests/cli)
