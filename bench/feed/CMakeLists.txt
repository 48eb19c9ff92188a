freshet_program(rapidjson_parse SOURCES rapidjson_parse.cpp)
target_include_directories(rapidjson_parse SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")
