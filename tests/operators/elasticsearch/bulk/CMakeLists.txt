freshet_test(es_bulk
  SOURCES delivery_test.cpp fake_cluster.cpp mapping_test.cpp order_test.cpp pump_test.cpp
          simulation_test.cpp
  LINK freshet::elasticsearch freshet::test_model_server freshet::test_support)
