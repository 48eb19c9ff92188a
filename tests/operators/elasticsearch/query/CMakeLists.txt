freshet_test(es_query SOURCES lookup_test.cpp percolate_test.cpp LINK freshet::elasticsearch)
