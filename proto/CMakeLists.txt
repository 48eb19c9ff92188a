freshet_find_dependencies(proto)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/freshet/proto")
add_library(freshet_proto STATIC frame.proto link.proto status.proto)
freshet_export(freshet_proto proto)
protobuf_generate(TARGET freshet_proto APPEND_PATH PROTOC_OUT_DIR "${generated}/freshet/proto")
target_include_directories(freshet_proto SYSTEM PUBLIC "$<BUILD_INTERFACE:${generated}>")
target_link_libraries(freshet_proto PUBLIC protobuf::libprotobuf-lite)
