# What the amqp and kafka connectors share. It adds no type of its own.
target_sources(freshet_cli PRIVATE queue_steps.cpp)
target_link_libraries(freshet_cli PRIVATE freshet::queue)
