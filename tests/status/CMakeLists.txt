freshet_test(status
  SOURCES browser.cpp figures_test.cpp page_test.cpp server_test.cpp
  LINK freshet::runtime freshet::elasticsearch freshet::test_support)
target_compile_definitions(status_test PRIVATE "SCREENSHOTS=\"${CMAKE_CURRENT_BINARY_DIR}\"")
freshet_expose(status_test PRIVATE tests/runtime)
freshet_expose(status_test PRIVATE tests/status)

freshet_test(status_command SOURCES command_test.cpp LINK freshet::topology freshet::test_support)
target_compile_definitions(status_command_test PRIVATE "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\"")
add_dependencies(status_command_test freshet)
freshet_expose(status_command_test PRIVATE tests/cli)
freshet_expose(status_command_test PRIVATE tests/status)
