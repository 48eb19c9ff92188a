freshet_test(cli
  SOURCES help_test.cpp interruption_test.cpp load_test.cpp retry_test.cpp
  LINK freshet::cli freshet::runtime freshet::elasticsearch freshet::file freshet::test_support)
target_compile_definitions(cli_test PRIVATE "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\"")
add_dependencies(cli_test freshet)
freshet_expose(cli_test PRIVATE tests/cli)

freshet_add_all_folders(.)
