freshet_test(json SOURCES json_test.cpp LINK freshet::topology)
