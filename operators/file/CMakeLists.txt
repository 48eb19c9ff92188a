freshet_library(file
  SOURCES block_queue.cpp file_options.cpp file_reader.cpp file_spout.cpp format.cpp id_probe.cpp
          input_file.cpp read_job.cpp splitter.cpp
          bytes/decoder.cpp bytes/descriptor_source.cpp bytes/gunzip.cpp bytes/open_text.cpp
          bytes/window.cpp
          csv/csv_cells.cpp csv/csv_documents.cpp csv/csv_layout.cpp csv/csv_splitter.cpp
          follow/cursor.cpp follow/follow_job.cpp follow/growing_file.cpp follow/roster.cpp
          follow/seeds.cpp follow/sighting.cpp follow/trail.cpp follow/turn_log.cpp
          json/json_documents.cpp json/json_splitter.cpp lines/lines.cpp
          resume/file_group.cpp resume/mark.cpp resume/position.cpp resume/sent_files.cpp resume/target_state.cpp
  API file_options.hpp file_spout.hpp
  PUBLIC freshet::scalars freshet::topology
  PRIVATE ICU::uc ZLIB::ZLIB xxhash::inline libcsv::csv)
target_compile_definitions(freshet_file PRIVATE ZLIB_CONST)
