freshet_test(secrets
  SOURCES secrets_test.cpp
  LINK freshet::test_kafka freshet::test_nginx freshet::test_queue)
target_compile_definitions(secrets_test PRIVATE "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\"")
add_dependencies(secrets_test freshet)
freshet_expose(secrets_test PRIVATE tests/cli)
