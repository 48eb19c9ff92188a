freshet_program(sql_plugin SOURCES sql_plugin.cpp LINK freshet::cli freshet::sql)
