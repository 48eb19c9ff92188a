freshet_library(test_kafka
  SOURCES mock_kafka.cpp
  PRIVATE PkgConfig::RdKafka)
target_compile_options(freshet_test_kafka PRIVATE -O0)

freshet_test(kafka
  SOURCES kafka_test.cpp
  LINK freshet::kafka freshet::schedule freshet::test_kafka freshet::test_queue)
