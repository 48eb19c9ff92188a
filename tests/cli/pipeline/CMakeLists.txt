freshet_test(pipeline
  SOURCES crash_test.cpp reading_test.cpp run_test.cpp
  LINK freshet::cli freshet::test_support)
target_compile_definitions(pipeline_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "CUSTOM_COMMAND=\"$<TARGET_FILE:custom_transform>\""
  "CUSTOM_PIPELINE=\"${PROJECT_SOURCE_DIR}/examples/custom_transform/pipeline.yaml\"")
add_dependencies(pipeline_test freshet custom_transform)
freshet_expose(pipeline_test PRIVATE tests/cli)
