freshet_program(hops SOURCES hops.cpp LINK freshet::runtime cppzmq)
freshet_program(idle SOURCES idle.cpp LINK freshet::runtime)
