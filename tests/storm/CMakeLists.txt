freshet_program(served_operators SOURCES served_operators.cpp LINK freshet::storm)

freshet_test(storm SOURCES serve_test.cpp LINK freshet::topology freshet::test_support)
target_compile_definitions(storm_test PRIVATE "SERVED=\"$<TARGET_FILE:served_operators>\"")
add_dependencies(storm_test served_operators)
freshet_expose(storm_test PRIVATE tests/storm)
