find_package(cppzmq REQUIRED GLOBAL)
find_package(OpenSSL REQUIRED)

freshet_library(runtime
  SOURCES bolt_task.cpp claims.cpp dead_letter_file.cpp executor.cpp inbox.cpp mailbox.cpp
          outbox.cpp plan.cpp record_log.cpp report.cpp router.cpp run.cpp signals.cpp
          source_ledger.cpp spout_settling.cpp spout_task.cpp task.cpp watch.cpp worker.cpp
          describe_plan.cpp run_flags.cpp
          cluster/addresses.cpp cluster/dialer.cpp cluster/end_record.cpp cluster/ending.cpp
          cluster/frame_check.cpp cluster/frame_pieces.cpp cluster/keys.cpp cluster/links.cpp
          cluster/network.cpp cluster/wire_report.cpp
  API report.hpp run.hpp
  PUBLIC freshet::topology
  PRIVATE freshet::proto cppzmq OpenSSL::Crypto)

# Each hop copies a few words that were just written one by one. Joined into vector loads, they miss
# the store buffer, which halves the rate of a chain.
target_compile_options(freshet_runtime PRIVATE -fno-tree-slp-vectorize)
