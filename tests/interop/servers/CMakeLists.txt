freshet_test(servers
  SOURCES dialect_test.cpp security_test.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_support)
freshet_expose(servers_test PRIVATE tests/integration)

freshet_program(aws_client SOURCES aws_client.cpp LINK freshet::elasticsearch)
target_compile_options(aws_client PRIVATE -O0)
