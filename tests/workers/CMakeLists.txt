freshet_program(orders_job SOURCES orders_job.cpp LINK freshet::freshet)
target_compile_options(orders_job PRIVATE -O0)

freshet_test(workers SOURCES hosts.cpp relay.cpp workers_test.cpp LINK freshet::test_support)
freshet_expose(workers_test PRIVATE tests/workers)
add_dependencies(workers_test orders_job freshet)
target_compile_definitions(workers_test PRIVATE
  ORDERS_JOB="$<TARGET_FILE:orders_job>"
  FRESHET_COMMAND="$<TARGET_FILE:freshet>"
  EXAMPLE_PIPELINE="${PROJECT_SOURCE_DIR}/examples/deployment/pipeline.yaml")
