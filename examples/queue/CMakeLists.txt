freshet_program(queue_submit SOURCES submit.cpp LINK freshet::amqp)
