freshet_test(topology
  SOURCES builder_test.cpp harness_test.cpp stored_state_test.cpp tuple_test.cpp
  LINK freshet::topology freshet::test_support)

freshet_add_folders(json transactional)
