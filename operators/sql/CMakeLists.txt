freshet_library(sql
  SOURCES database/session.cpp
  API cache_options.hpp database.hpp datum.hpp join.hpp row.hpp session.hpp
  PUBLIC freshet::topology freshet::http)

freshet_add_folders(sync)
