freshet_library(sql
  SOURCES database/address.cpp database/connection.cpp database/datum.cpp database/mysql.cpp
          database/mysql_link.cpp database/mysql_rows.cpp database/postgresql.cpp
          database/postgresql_link.cpp database/postgresql_types.cpp database/row.cpp
          database/session.cpp database/spelling.cpp database/sqlite.cpp database/tokens.cpp
          database/id_parts.cpp
          assembly/batch_bolt.cpp assembly/batch_line.cpp assembly/cached_lookup.cpp assembly/join.cpp
          assembly/join_and_map.cpp assembly/join_reader.cpp assembly/likeness.cpp
          assembly/lookup_bolt.cpp assembly/questions.cpp
          table/change.cpp table/table_bolt.cpp table/table_layout.cpp table/table_writer.cpp
  API batch_bolt.hpp batch_options.hpp cache_options.hpp database.hpp datum.hpp join.hpp lookup.hpp
      lookup_bolt.hpp row.hpp session.hpp table_bolt.hpp
  PUBLIC freshet::topology freshet::http
  PRIVATE freshet::elasticsearch freshet::transform PkgConfig::DATABASE_CLIENTS ICU::uc
          OpenSSL::Crypto)

freshet_add_folders(sync)
