freshet_test(pipeline
  SOURCES crash_test.cpp index_sink_test.cpp reading_test.cpp rebuild_test.cpp run_test.cpp
          takeover_test.cpp
  LINK freshet::cli freshet::test_support)
target_compile_definitions(pipeline_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "CUSTOM_COMMAND=\"$<TARGET_FILE:custom_transform>\""
  "CUSTOM_PIPELINE=\"${PROJECT_SOURCE_DIR}/examples/custom_transform/pipeline.yaml\"")
set_source_files_properties(rebuild_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "REBUILD_PIPELINE=\"${PROJECT_SOURCE_DIR}/examples/rebuild/pipeline.yaml\"")
add_dependencies(pipeline_test freshet custom_transform)
freshet_expose(pipeline_test PRIVATE tests/cli)
