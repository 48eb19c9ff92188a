freshet_connector(sql_steps SOURCES lookup_step.cpp sql_steps.cpp LINK freshet::sql)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS cli/connectors/sql_steps/lookup_step.hpp)
