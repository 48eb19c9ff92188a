freshet_connector(transform SOURCES transform_types.cpp LINK freshet::transform)
