# Each NAME_fuzzer.cpp is a libFuzzer target, with its seeds in seeds/NAME. See scripts/fuzz.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)

add_library(fuzz_dependencies INTERFACE)
foreach(folder topology runtime operators cli)
  freshet_expose(fuzz_dependencies INTERFACE ${folder})
endforeach()
target_compile_definitions(fuzz_dependencies INTERFACE ZLIB_CONST)
target_link_libraries(fuzz_dependencies INTERFACE
  freshet::proto cppzmq ICU::i18n ICU::uc libcsv::csv PkgConfig::Gumbo PkgConfig::RE2
  rapidjson::headers simdjson::simdjson spdlog::spdlog xxhash::inline yaml-cpp ZLIB::ZLIB)

if(NOT FRESHET_FUZZ)
  # Never built: it tells the linters how these units are compiled.
  add_library(fuzzers OBJECT EXCLUDE_FROM_ALL ${fuzzers})
  target_link_libraries(fuzzers PRIVATE fuzz_dependencies)
  freshet_compile_options(fuzzers)
  return()
endif()

# The parsers alone, since their whole libraries take five times as long to build.
set(parsers
  cli/options.cpp cli/pipeline/settings_reader.cpp topology/spelling.cpp
  cli/pipeline/variables.cpp cli/pipeline/yaml.cpp
  operators/elasticsearch/bulk/bulk_reply.cpp operators/elasticsearch/pump/verdict.cpp
  operators/feed/cursor.cpp operators/feed/reply/*.cpp
  operators/file/bytes/*.cpp operators/file/csv/*.cpp operators/file/file_reader.cpp
  operators/file/follow/trail.cpp operators/file/format.cpp operators/file/json/*.cpp
  operators/file/lines/*.cpp operators/file/resume/mark.cpp operators/file/resume/position.cpp
  operators/file/splitter.cpp operators/kafka/turns.cpp
  operators/multilang/protocol/messages.cpp operators/multilang/protocol/splitter.cpp
  operators/multilang/protocol/values.cpp operators/scalars/*.cpp
  operators/schedule/cron.cpp operators/schedule/timetable.cpp
  operators/sql/database/datum.cpp operators/sql/database/spelling.cpp
  operators/sql/sync/poll/position.cpp
  operators/transform/html/*.cpp
  runtime/cluster/frame_check.cpp runtime/cluster/frame_pieces.cpp runtime/plan.cpp
  topology/checkpoint.cpp topology/dead_letter.cpp topology/file_checkpoints.cpp
  topology/json/*.cpp topology/log.cpp topology/state_files.cpp
  topology/order_analysis.cpp topology/origin.cpp topology/outputs.cpp topology/stored_format.cpp
  topology/topology_builder.cpp topology/transactional/progress.cpp
  topology/transactional/stamp.cpp topology/tuple.cpp topology/units.cpp topology/value.cpp)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB parsers CONFIGURE_DEPENDS ${parsers})
add_library(fuzzed STATIC ${parsers})
target_link_libraries(fuzzed PUBLIC fuzz_dependencies)
target_compile_options(fuzzed PRIVATE -fsanitize=fuzzer-no-link)
freshet_compile_options(fuzzed)
# RapidJSON's stack adds to a null pointer before its first allocation.
set_source_files_properties(json_fuzzer.cpp "${PROJECT_SOURCE_DIR}/operators/feed/reply/envelope.cpp"
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)

foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  freshet_program(${name} SOURCES "${source}" LINK fuzzed)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
