freshet_connector(multilang
  SOURCES multilang.cpp record_shape.cpp shell_steps.cpp storm_command.cpp storm_steps.cpp
  LINK freshet::multilang freshet::storm)
