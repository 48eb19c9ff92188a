freshet_test(transform
  SOURCES fields_test.cpp lua_test.cpp text_test.cpp
  LINK freshet::transform PkgConfig::Gumbo PkgConfig::Lua)
