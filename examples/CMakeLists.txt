foreach(example word_count custom_mapper alerts enrichment)
  freshet_program(${example} SOURCES ${example}/${example}.cpp LINK freshet::freshet)
endforeach()

freshet_add_folders(exact_counts)
