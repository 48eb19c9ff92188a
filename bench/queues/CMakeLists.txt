freshet_program(bare_amqp SOURCES bare_amqp.cpp LINK proton::proton)
freshet_program(bare_kafka SOURCES bare_kafka.cpp LINK PkgConfig::RdKafka)
freshet_program(create_topic SOURCES create_topic.cpp LINK freshet::test_kafka)
