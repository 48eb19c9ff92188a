freshet_test(es_index
  SOURCES es_index_test.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_support)
freshet_add_folders(query)
