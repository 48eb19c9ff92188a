freshet_test(runtime
  SOURCES failure_test.cpp flow_test.cpp ledger_test.cpp lifecycle_test.cpp routing_test.cpp
  LINK freshet::runtime freshet::test_support)

freshet_test(cluster
  SOURCES cluster/ending_test.cpp cluster/link_test.cpp cluster/workers_test.cpp
  LINK freshet::runtime freshet::proto cppzmq freshet::test_support)
