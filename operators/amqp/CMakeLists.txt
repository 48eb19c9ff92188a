freshet_library(amqp
  SOURCES amqp_config.cpp amqp_producer.cpp amqp_spout.cpp claim.cpp connection.cpp receiver.cpp wire.cpp
  API amqp_config.hpp amqp_producer.hpp amqp_spout.hpp
  PUBLIC freshet::queue
  PRIVATE proton::proton)
