set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(messages ${out}/server/viewer/viewer.pb)
file(MAKE_DIRECTORY ${out})
file(GLOB api ${PROJECT_SOURCE_DIR}/proto/replan/v1/*.proto)
add_custom_command(
  OUTPUT ${messages}.cc ${messages}.h
  COMMAND protobuf::protoc --cpp_out=${out} --proto_path=. --proto_path=proto
          server/viewer/viewer.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS viewer.proto ${api}
  COMMENT "Generating the viewer's messages")

file(GLOB assets CONFIGURE_DEPENDS
     assets/*.css assets/*.html assets/*.js assets/*.svg)
add_custom_command(
  OUTPUT ${out}/assets.cc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=${out}/assets.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets}
  COMMENT "Embedding the viewer's page"
  VERBATIM)

add_library(replan_viewer STATIC
  fleet_monitor.cc
  map_encoding.cc
  position_encoder.cc
  visualized_search.cc
  vehicle_snapshot.cc
  viewer.cc
  viewer_api.cc
  ${messages}.cc
  ${out}/assets.cc)
target_include_directories(replan_viewer SYSTEM PRIVATE ${out})
target_link_libraries(replan_viewer PUBLIC replan_ports PRIVATE PkgConfig::httplib)
set_target_properties(replan_viewer PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${messages}.cc ${out}/assets.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
