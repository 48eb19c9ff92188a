# Built here too, so that the linter sees them. scripts/interop/install builds them as a stranger would.
freshet_program(shop SOURCES shop/shop.cpp LINK freshet::freshet)
freshet_program(own_command SOURCES shop/own_command.cpp LINK freshet::cli)
set_target_properties(shop own_command PROPERTIES EXCLUDE_FROM_ALL ON)

# Quick enough for every run: whether the installed headers include only each other.
get_property(headers GLOBAL PROPERTY FRESHET_API_HEADERS)
add_test(NAME Install.PublicHeadersIncludeOnlyPublicHeaders
         COMMAND "${CMAKE_COMMAND}" "-DHEADERS=${headers}" -P "${CMAKE_CURRENT_SOURCE_DIR}/closure.cmake"
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

add_executable(link_order link_order.cpp)
target_link_libraries(link_order PRIVATE stdc++)
freshet_compile_options(link_order)
add_test(NAME Install.FormatsWhenTheStandardLibraryIsLinkedFirst COMMAND link_order)
