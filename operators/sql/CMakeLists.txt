pkg_check_modules(DATABASE_CLIENTS REQUIRED IMPORTED_TARGET GLOBAL libpq libmariadb sqlite3)

freshet_library(sql
  SOURCES database/address.cpp database/connection.cpp database/datum.cpp database/mysql.cpp
          database/mysql_link.cpp database/mysql_rows.cpp database/postgresql.cpp
          database/postgresql_link.cpp database/postgresql_types.cpp database/row.cpp
          database/session.cpp database/spelling.cpp database/sqlite.cpp database/tokens.cpp
          assembly/join.cpp
  API cache_options.hpp database.hpp datum.hpp join.hpp row.hpp session.hpp
  PUBLIC freshet::topology freshet::http
  PRIVATE PkgConfig::DATABASE_CLIENTS ICU::uc)

freshet_add_folders(sync)
