add_subdirectory(model)

# All of it runs on one thread, where ThreadSanitizer has nothing to find.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  return()
endif()

set(replacements machine/system_calls.cpp machine/zmq_calls.cpp)
freshet_program(simulate
  SOURCES assembly.cpp expectation.cpp flaky_server.cpp job.cpp main.cpp operators.cpp
          simulation.cpp machine/fiber.cpp machine/network.cpp machine/scheduler.cpp ${replacements}
  LINK freshet::runtime freshet::test_model_server freshet::test_support cppzmq)
freshet_expose(simulate PRIVATE tests/simulation)
# For the type of what a std::thread is to run.
set_source_files_properties(machine/system_calls.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)

# The product's libraries are linked as they are, with their calls to the system sent elsewhere.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${replacements})
foreach(source IN LISTS replacements)
  file(READ ${source} text)
  string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+\\(" names "${text}")
  list(TRANSFORM names REPLACE "__wrap_(.*)\\(" "LINKER:--wrap=\\1")
  target_link_options(simulate PRIVATE ${names})
endforeach()

set(seeds 1000)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=")
  set(seeds 200)
endif()
add_test(NAME Simulation.KeepsEveryPromiseThroughRandomFaults COMMAND simulate 1 ${seeds})
add_test(NAME Simulation.RepeatsARunFromItsSeed COMMAND simulate 1001 50 --twice)
set_tests_properties(Simulation.KeepsEveryPromiseThroughRandomFaults
                     Simulation.RepeatsARunFromItsSeed PROPERTIES LABELS simulation TIMEOUT 600)
