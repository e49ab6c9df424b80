find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)

set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(protos replan/v1/types.proto replan/v1/maps.proto replan/v1/planner.proto)
set(messages ${protos})
set(services replan/v1/maps.proto replan/v1/planner.proto)
list(TRANSFORM messages REPLACE "(.*)proto$" "${out}/\\1pb.cc")
list(TRANSFORM services REPLACE "(.*)proto$" "${out}/\\1grpc.pb.cc")
set(headers ${messages} ${services})
list(TRANSFORM headers REPLACE "cc$" "h")

file(MAKE_DIRECTORY ${out})
add_custom_command(
  OUTPUT ${messages} ${services} ${headers}
  COMMAND protobuf::protoc --cpp_out=${out} --grpc_out=${out}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos}
  COMMENT "Generating the API's code")

# Messages and stubs: #include "replan/v1/planner.grpc.pb.h".
add_library(replan_proto STATIC ${messages} ${services})
target_include_directories(replan_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_link_libraries(replan_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
set_target_properties(replan_proto PROPERTIES UNITY_BUILD ON CXX_CLANG_TIDY "")
# Their file-level statics have the same names.
set_source_files_properties(${messages} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Conversions between messages and the planning library's types.
add_library(replan_wire STATIC wire.cc wire_map.cc)
target_link_libraries(replan_wire PUBLIC replan_core replan_proto)
