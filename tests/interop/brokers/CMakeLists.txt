freshet_queue_test(brokers SOURCES brokers_test.cpp LINK freshet::amqp freshet::kafka freshet::test_kafka)
