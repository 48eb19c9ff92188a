foreach(example word_count custom_mapper alerts enrichment exact_counts)
  freshet_program(${example} SOURCES ${example}/${example}.cpp LINK freshet::freshet)
endforeach()
freshet_program(custom_transform SOURCES custom_transform/custom_transform.cpp LINK freshet::cli)

freshet_add_all_folders(.)
