freshet_library(test_nginx SOURCES nginx.cpp PUBLIC freshet::test_support)
target_compile_options(freshet_test_nginx PRIVATE -O0)

freshet_test(es_client
  SOURCES client_decisions_test.cpp es_client_test.cpp es_config_test.cpp secure_connection_test.cpp
  LINK freshet::elasticsearch freshet::test_nginx)

freshet_add_folders(bulk query state)
