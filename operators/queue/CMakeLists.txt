freshet_library(queue
  SOURCES decoder.cpp encoder.cpp place.cpp queue_bolt.cpp queue_producer.cpp
  API message.hpp queue_bolt.hpp queue_producer.hpp reading_options.hpp sender.hpp
  PUBLIC freshet::topology freshet::http)
