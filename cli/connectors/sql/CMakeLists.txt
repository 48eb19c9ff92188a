freshet_connector(sql SOURCES sql_commands.cpp sql_source.cpp LINK freshet::sql_sync)
