freshet_connector(amqp SOURCES amqp_steps.cpp LINK freshet::amqp)
