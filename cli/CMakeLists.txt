freshet_library(cli
  SOURCES command.cpp common_options.cpp connection.cpp flags.cpp indexing.cpp letter_round.cpp
          letter_spout.cpp load.cpp options.cpp progress.cpp retry.cpp run_flags.cpp summary.cpp
          pipeline/assembly.cpp pipeline/check_command.cpp pipeline/job.cpp pipeline/letters.cpp
          pipeline/pipeline.cpp pipeline/registry.cpp pipeline/run_command.cpp
          pipeline/settings_reader.cpp pipeline/steps.cpp
          pipeline/variables.cpp pipeline/yaml.cpp
          interruption.cpp pipeline/alias_watch.cpp pipeline/preview.cpp pipeline/rebuild_command.cpp
          pipeline/fencing.cpp
          pipeline/types/aggregate_sink.cpp pipeline/types/file_source.cpp
          pipeline/types/index_pattern.cpp pipeline/types/index_sink.cpp
          pipeline/types/query_transforms.cpp
          completion.cpp pipeline/common_keys.cpp pipeline/schema.cpp pipeline/starter.cpp
  API command.hpp options.hpp pipeline/registry.hpp pipeline/steps.hpp subcommand.hpp summary.hpp
  PUBLIC freshet::freshet
  PRIVATE CLI11::CLI11 yaml-cpp)
set_source_files_properties(flags.cpp PROPERTIES
  COMPILE_DEFINITIONS "FRESHET_VERSION=\"${PROJECT_VERSION}\"")

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" connectors/*)
list(JOIN FRESHET_CONNECTORS "|" built)
list(FILTER folders INCLUDE REGEX "^connectors/(${built})(_steps)?$")
freshet_add_folders(${folders})
get_property(connectors TARGET freshet_cli PROPERTY FRESHET_CONNECTORS)
foreach(connector IN LISTS connectors)
  string(APPEND declarations "void add_${connector}(Registry& registry);\n")
  string(APPEND calls "  add_${connector}(registry);\n")
endforeach()
configure_file(connectors.cpp.in connectors.cpp @ONLY)
target_sources(freshet_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/connectors.cpp")

freshet_program(freshet SOURCES main.cpp LINK freshet::cli)
