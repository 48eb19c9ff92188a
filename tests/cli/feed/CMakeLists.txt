freshet_test(feed_command SOURCES feed_test.cpp rivers_test.cpp LINK freshet::test_support)
target_compile_definitions(feed_command_test PRIVATE
  "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
  "RIVERS_EXAMPLE=\"$<TARGET_FILE:rivers>\""
  "EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")
add_dependencies(feed_command_test freshet rivers)
freshet_expose(feed_command_test PRIVATE tests/cli)
freshet_expose(feed_command_test PRIVATE tests/operators)
