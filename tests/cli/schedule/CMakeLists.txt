freshet_test(schedule_pipeline
  SOURCES schedule_pipeline_test.cpp
  LINK freshet::elasticsearch freshet::test_support)
target_compile_definitions(schedule_pipeline_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "EXAMPLE=\"${PROJECT_SOURCE_DIR}/examples/scheduled_batch\"")
add_dependencies(schedule_pipeline_test freshet)
freshet_expose(schedule_pipeline_test PRIVATE tests/cli)
