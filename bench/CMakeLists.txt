find_package(GTest REQUIRED)
find_package(simdjson REQUIRED)

freshet_program(null_sink SOURCES null_sink.cpp LINK freshet::test_http)
freshet_program(engine SOURCES engine.cpp LINK freshet::runtime)
freshet_program(floor SOURCES floor.cpp LINK freshet::test_http simdjson::simdjson)
freshet_program(generate_documents SOURCES generate_documents.cpp)
freshet_program(links SOURCES links.cpp LINK freshet::runtime cppzmq)
freshet_program(queries SOURCES queries.cpp
  LINK freshet::elasticsearch freshet::runtime freshet::test_http)

freshet_test(bench_tools SOURCES tools_test.cpp LINK freshet::test_support)
add_dependencies(bench_tools_test null_sink floor generate_documents)
target_compile_definitions(bench_tools_test PRIVATE
  NULL_SINK="$<TARGET_FILE:null_sink>"
  FLOOR="$<TARGET_FILE:floor>"
  GENERATE_DOCUMENTS="$<TARGET_FILE:generate_documents>")

freshet_add_all_folders(.)
