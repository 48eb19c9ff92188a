freshet_test(es_query_server
  SOURCES lookup_test.cpp percolate_test.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_support)
