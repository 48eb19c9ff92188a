freshet_test(es_client
  SOURCES client_decisions_test.cpp es_client_test.cpp es_config_test.cpp nginx.cpp
          secure_connection_test.cpp
  LINK freshet::elasticsearch freshet::test_support)

freshet_add_folders(bulk query state)
