freshet_library(test_queue
  SOURCES broker_environment.cpp consumer_run.cpp
  PUBLIC freshet::runtime freshet::test_support)
target_compile_options(freshet_test_queue PRIVATE -O0)

freshet_test(queue SOURCES queue_test.cpp LINK freshet::queue freshet::test_support)
