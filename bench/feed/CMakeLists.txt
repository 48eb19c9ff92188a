freshet_program(rapidjson_parse SOURCES rapidjson_parse.cpp)
target_link_libraries(rapidjson_parse PRIVATE rapidjson::headers)
