freshet_library(transform
  SOURCES comparisons.cpp condition.cpp convert_bolt.cpp field_bolts.cpp lua_bolt.cpp
          regex.cpp regex_bolt.cpp strip_html_bolt.cpp transform_bolt.cpp unique_bolt.cpp
          fields/decimal.cpp fields/document_editor.cpp fields/field_tree.cpp
          html/entities.cpp html/html_text.cpp
          lua/budget.cpp lua/json_tables.cpp lua/json_writing.cpp lua/library.cpp lua/matcher.cpp
          lua/ordering.cpp lua/patterns.cpp lua/script.cpp lua/verbatim.cpp
  API convert_bolt.hpp field_bolts.hpp filter_bolt.hpp lua_bolt.hpp regex_bolt.hpp
      strip_html_bolt.hpp transform_bolt.hpp unique_bolt.hpp
      regex.hpp fields/decimal.hpp fields/document_editor.hpp fields/field_tree.hpp fields/splice.hpp
      html/entities.hpp html/html_text.hpp
  PUBLIC freshet::scalars freshet::topology
  PRIVATE freshet::elasticsearch PkgConfig::Gumbo PkgConfig::Lua PkgConfig::RE2)
