freshet_test(amqp SOURCES amqp_test.cpp
  LINK freshet::amqp freshet::test_queue proton::proton)
