find_package(ZLIB REQUIRED)

freshet_test(file
  SOURCES bounds_test.cpp csv_test.cpp file_fixture.cpp file_spout_test.cpp follow_test.cpp
          json_input_test.cpp
  LINK freshet::file freshet::runtime freshet::test_support ZLIB::ZLIB)
