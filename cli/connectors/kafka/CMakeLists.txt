freshet_connector(kafka SOURCES kafka_steps.cpp LINK freshet::kafka)
