freshet_program(exact_counts SOURCES exact_counts/exact_counts.cpp LINK freshet::freshet)
