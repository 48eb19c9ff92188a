target_sources(freshet_topology PRIVATE base64.cpp json.cpp json_builder.cpp json_checker.cpp
                                        json_grammar.cpp json_text.cpp)
target_link_libraries(freshet_topology PRIVATE simdjson::simdjson)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  topology/json/json_checker.hpp topology/json/json_text.hpp topology/json/json_unquoting.hpp)
