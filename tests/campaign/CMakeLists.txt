freshet_program(campaign_producer SOURCES producer.cpp LINK freshet::amqp freshet::kafka)
