freshet_test(es_query_server
  SOURCES crash_test.cpp lookup_test.cpp percolate_test.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_support)

freshet_program(enrich_program SOURCES enrich_program.cpp LINK freshet::freshet)
target_compile_options(enrich_program PRIVATE -O0)
add_dependencies(es_query_server_test enrich_program)
set_source_files_properties(crash_test.cpp PROPERTIES
  COMPILE_DEFINITIONS ENRICH_PROGRAM="$<TARGET_FILE:enrich_program>")
