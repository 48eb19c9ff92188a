freshet_test(multilang
  SOURCES protocol_test.cpp shell_test.cpp
  LINK freshet::multilang freshet::runtime freshet::test_support)
target_compile_definitions(multilang_test PRIVATE
  "COMPONENT=\"${CMAKE_CURRENT_SOURCE_DIR}/component.py\"")
