freshet_test(es_index_faults
  SOURCES es_index_faults_test.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_support)
