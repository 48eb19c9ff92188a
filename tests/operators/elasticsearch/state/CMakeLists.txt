freshet_program(counting_job SOURCES counting_job.cpp LINK freshet::freshet)
target_compile_options(counting_job PRIVATE -O0)

freshet_test(es_state
  SOURCES es_checkpoints_test.cpp es_state_test.cpp
  LINK freshet::freshet freshet::test_support)
add_dependencies(es_state_test counting_job exact_counts)
target_compile_definitions(es_state_test PRIVATE
  COUNTING_JOB="$<TARGET_FILE:counting_job>"
  EXACT_COUNTS="$<TARGET_FILE:exact_counts>"
  PAYMENTS="${PROJECT_SOURCE_DIR}/examples/exact_counts/payments.ndjson")
