# How Freshet's libraries, programs and tests are declared.

function(freshet_add_folders)
  foreach(folder IN LISTS ARGN)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
      add_subdirectory("${folder}")
    endif()
  endforeach()
endfunction()

# Adds each folder directly under `parent` that has a CMakeLists.txt.
function(freshet_add_all_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${parent}/*/CMakeLists.txt")
  list(TRANSFORM lists REPLACE "/CMakeLists.txt$" "")
  freshet_add_folders(${lists})
endfunction()

# Gives a library the name freshet::`name`, here and where it is installed.
function(freshet_export target name)
  add_library(freshet::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY FRESHET_LIBRARIES ${target})
endfunction()

add_library(freshet_format_once STATIC "${CMAKE_CURRENT_LIST_DIR}/format_once/format_once.cpp")
target_link_options(freshet_format_once INTERFACE "LINKER:--undefined=freshet_format_engine")
freshet_export(freshet_format_once format_once)

function(freshet_compile_options target)
  target_link_libraries(${target} PRIVATE freshet::format_once)
  target_compile_options(${target} PRIVATE
    "SHELL:-include \"${PROJECT_SOURCE_DIR}/cmake/format_once/format_once.hpp\"")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow=local -Wold-style-cast
    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough -Wformat=2
    -Wno-missing-field-initializers
    -Wno-dangling-reference)  # a guess, and wrong for any lookup by a temporary key
endfunction()

# Makes `path` in the source tree includable as <freshet/path>, for `target` and what links it.
# Every target has an include root of its own, so an include that crosses layers does not compile.
function(freshet_expose target scope path)
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/freshet/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${path}" "${root}/freshet/${path}" SYMBOLIC)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${root}>")
endfunction()

# freshet_library(name SOURCES ... [API ...] [PUBLIC ...] [PRIVATE ...]) makes freshet::name from
# the current folder. API lists the headers that users may include; PUBLIC and PRIVATE, libraries.
function(freshet_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;API;PUBLIC;PRIVATE")
  set(target freshet_${name})
  freshet_find_dependencies(${name})
  add_library(${target} STATIC ${arg_SOURCES})
  freshet_export(${target} ${name})
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
             OUTPUT_VARIABLE folder)
  freshet_expose(${target} PUBLIC "${folder}")
  list(TRANSFORM arg_API PREPEND "${folder}/")
  set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS ${arg_API})
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  freshet_compile_options(${target})
endfunction()

# freshet_connector(name SOURCES ... LINK ...) adds pipeline types and subcommands to the command.
# One of the sources defines `void freshet::cli::add_NAME(Registry&)`.
function(freshet_connector name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  target_sources(freshet_cli PRIVATE ${arg_SOURCES})
  target_link_libraries(freshet_cli PRIVATE ${arg_LINK})
  set_property(TARGET freshet_cli APPEND PROPERTY FRESHET_CONNECTORS ${name})
endfunction()

# freshet_program(name SOURCES ... LINK ...)
function(freshet_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  freshet_compile_options(${name})
endfunction()

# freshet_test(name SOURCES ... LINK ...) makes the GoogleTest program name_test, labelled `name`.
# Those under tests/interop/ have the label interop-NAME.
function(freshet_test name)
  freshet_program(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE GTest::gmock GTest::gtest_main)
  # Tests spend their time in the libraries, and optimising them doubles the build.
  target_compile_options(${name}_test PRIVATE -O0)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${FRESHET_LABEL_PREFIX}${name} TIMEOUT 180)
endfunction()
