freshet_program(index_tuples SOURCES index_tuples.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_http)
