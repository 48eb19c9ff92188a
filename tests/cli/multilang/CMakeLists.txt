freshet_test(multilang_command
  SOURCES multilang_command_test.cpp
  LINK freshet::elasticsearch freshet::test_support)
target_compile_definitions(multilang_command_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "COMPONENT=\"${PROJECT_SOURCE_DIR}/tests/operators/multilang/component.py\""
  "EXAMPLE=\"${PROJECT_SOURCE_DIR}/examples/storm/resources\"")
add_dependencies(multilang_command_test freshet)
freshet_expose(multilang_command_test PRIVATE tests/cli)
freshet_expose(multilang_command_test PRIVATE tests/storm)
