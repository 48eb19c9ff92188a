# The README's program is compiled from the README itself.
set(readme "${PROJECT_SOURCE_DIR}/README.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${readme}")
file(READ "${readme}" text)
string(REGEX MATCH "```cpp\n([^`]*)```" _ "${text}")
file(CONFIGURE OUTPUT readme_program.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
freshet_program(readme_program SOURCES "${CMAKE_CURRENT_BINARY_DIR}/readme_program.cpp"
                LINK freshet::freshet)

freshet_test(examples SOURCES examples_test.cpp LINK freshet::test_support)
add_dependencies(examples_test word_count custom_mapper readme_program)
target_compile_definitions(examples_test PRIVATE
  PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

include(docs_code.cmake)
