freshet_test(runtime
  SOURCES failure_test.cpp flow_test.cpp ledger_test.cpp lifecycle_test.cpp routing_test.cpp
  LINK freshet::runtime freshet::test_support)
