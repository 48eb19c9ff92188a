freshet_test(transform_pipeline
  SOURCES transform_pipeline_test.cpp
  LINK freshet::elasticsearch freshet::test_support)
target_compile_definitions(transform_pipeline_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "EXAMPLE=\"${PROJECT_SOURCE_DIR}/examples/access_logs\"")
add_dependencies(transform_pipeline_test freshet)
freshet_expose(transform_pipeline_test PRIVATE tests/cli)
