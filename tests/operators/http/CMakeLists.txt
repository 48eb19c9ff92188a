freshet_test(http SOURCES client_test.cpp request_test.cpp LINK freshet::http freshet::test_support)
