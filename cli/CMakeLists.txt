find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)

freshet_library(cli
  SOURCES command.cpp common_options.cpp connection.cpp flags.cpp indexing.cpp letter_round.cpp
          letter_spout.cpp load.cpp options.cpp progress.cpp retry.cpp summary.cpp
          pipeline/assembly.cpp pipeline/commands.cpp pipeline/pipeline.cpp pipeline/registry.cpp
          pipeline/settings_reader.cpp pipeline/spelling.cpp pipeline/steps.cpp
          pipeline/variables.cpp pipeline/yaml.cpp
          pipeline/types/elasticsearch_sinks.cpp pipeline/types/file_source.cpp
          pipeline/types/query_transforms.cpp
  API command.hpp options.hpp pipeline/registry.hpp pipeline/steps.hpp
  PUBLIC freshet::freshet
  PRIVATE CLI11::CLI11 yaml-cpp)
set_source_files_properties(flags.cpp PROPERTIES
  COMPILE_DEFINITIONS "FRESHET_VERSION=\"${PROJECT_VERSION}\"")

freshet_program(freshet SOURCES main.cpp LINK freshet::cli)
