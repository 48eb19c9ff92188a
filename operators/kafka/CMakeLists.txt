freshet_library(kafka
  SOURCES client.cpp consumer.cpp group_reading.cpp kafka_config.cpp kafka_producer.cpp
          kafka_spout.cpp records.cpp repair.cpp settings.cpp stream_reading.cpp turns.cpp
  API kafka_config.hpp kafka_producer.hpp kafka_spout.hpp
  PUBLIC freshet::queue
  PRIVATE PkgConfig::RdKafka)
