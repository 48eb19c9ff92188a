find_package(CLI11 REQUIRED)

freshet_library(cli
  SOURCES command.cpp connection.cpp flags.cpp indexing.cpp letter_round.cpp letter_spout.cpp
          load.cpp progress.cpp retry.cpp summary.cpp
  API command.hpp
  PRIVATE freshet::runtime freshet::elasticsearch freshet::file CLI11::CLI11)
set_source_files_properties(flags.cpp PROPERTIES
  COMPILE_DEFINITIONS "FRESHET_VERSION=\"${PROJECT_VERSION}\"")

freshet_program(freshet SOURCES main.cpp LINK freshet::cli)
