freshet_library(runtime
  SOURCES bolt_task.cpp claims.cpp dead_letter_file.cpp executor.cpp inbox.cpp mailbox.cpp
          outbox.cpp plan.cpp record_log.cpp report.cpp router.cpp run.cpp signals.cpp
          source_ledger.cpp spout_settling.cpp spout_task.cpp task.cpp watch.cpp worker.cpp
          describe_plan.cpp host_port.cpp run_flags.cpp secret_text.cpp task_status.cpp
          cluster/addresses.cpp cluster/dialer.cpp cluster/end_record.cpp cluster/ending.cpp
          cluster/frame_check.cpp cluster/frame_pieces.cpp cluster/keys.cpp cluster/links.cpp
          cluster/network.cpp cluster/wire_report.cpp
          status/access.cpp status/board.cpp status/diagnosis.cpp status/history.cpp
          status/http_server.cpp status/job.cpp status/journal.cpp status/metrics.cpp
          status/observer.cpp status/page.cpp status/sampler.cpp status/shown_text.cpp
          status/status_json.cpp status/status_server.cpp
  API report.hpp run.hpp status/status_server.hpp
  PUBLIC freshet::topology
  PRIVATE freshet::proto Boost::headers cppzmq OpenSSL::Crypto)

# Each hop copies a few words that were just written one by one. Joined into vector loads, they miss
# the store buffer, which halves the rate of a chain.
target_compile_options(freshet_runtime PRIVATE -fno-tree-slp-vectorize)
