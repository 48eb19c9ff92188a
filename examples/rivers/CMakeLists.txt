freshet_program(rivers SOURCES rivers.cpp LINK freshet::feed freshet::freshet)
