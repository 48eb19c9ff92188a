freshet_library(topology
  SOURCES bolt_harness.cpp checkpoint.cpp dead_letter.cpp file_checkpoints.cpp log.cpp
          order_analysis.cpp origin.cpp outputs.cpp record.cpp spelling.cpp state_files.cpp
          stored_format.cpp timer_queue.cpp topology_builder.cpp tuple.cpp units.cpp value.cpp
  API backoff.hpp bolt.hpp bolt_harness.hpp checkpoint.hpp dead_letter.hpp emitter.hpp errors.hpp
      function_operators.hpp grouping.hpp json/json.hpp json/json_builder.hpp log.hpp
      log_settings.hpp origin.hpp outputs.hpp record.hpp sleep.hpp spout.hpp state_files.hpp
      task_context.hpp topology.hpp topology_builder.hpp tuple.hpp value.hpp wiring.hpp
  PUBLIC Threads::Threads
  PRIVATE spdlog::spdlog ICU::uc xxhash::inline)

freshet_add_folders(json transactional)
