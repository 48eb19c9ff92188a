find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)

freshet_program(api_load SOURCES api_load.cpp LINK freshet::freshet)
freshet_program(bare_load SOURCES bare_load.cpp LINK OpenSSL::SSL ZLIB::ZLIB simdjson::simdjson)
freshet_program(pass_on SOURCES pass_on.cpp)
