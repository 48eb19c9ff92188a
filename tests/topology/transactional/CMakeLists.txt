freshet_test(transactional
  SOURCES commit_protocol_test.cpp stream_test.cpp
  LINK freshet::runtime freshet::test_support)
freshet_expose(transactional_test PRIVATE tests/topology/transactional)
