# freshet_queue_test(name SOURCES ... LINK ...) makes a test that uses queue_pipeline_test.hpp.
function(freshet_queue_test name)
  freshet_test(${name} ${ARGN} freshet::test_queue)
  target_compile_definitions(${name}_test PRIVATE
    "FRESHET_COMMAND=\"$<TARGET_FILE:freshet>\""
    "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
  add_dependencies(${name}_test freshet)
  freshet_expose(${name}_test PRIVATE tests/cli)
endfunction()

freshet_queue_test(amqp_pipeline SOURCES amqp_pipeline_test.cpp LINK freshet::amqp proton::proton)
freshet_queue_test(kafka_pipeline SOURCES kafka_pipeline_test.cpp LINK freshet::test_kafka)
target_compile_definitions(amqp_pipeline_test PRIVATE "SUBMIT_EXAMPLE=\"$<TARGET_FILE:queue_submit>\"")
add_dependencies(amqp_pipeline_test queue_submit)
