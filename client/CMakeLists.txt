find_package(absl REQUIRED)
find_package(Threads REQUIRED)

add_library(replan_client STATIC
  channel.cc client.cc navigator.cc session_ledger.cc)
add_library(replan::client ALIAS replan_client)
target_compile_features(replan_client PUBLIC cxx_std_20)
target_include_directories(replan_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(replan_client
  PUBLIC replan_proto absl::status absl::statusor absl::time
  PRIVATE absl::node_hash_map absl::strings Threads::Threads)

if(NOT REPLAN_BUILD_PROGRAMS)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ReplanDrawing REQUIRED IMPORTED_TARGET cairo fontconfig)

# cli/ depends on fleet/, and both depend on common/ and draw/.
add_executable(replan
  cli/change_commands.cc
  cli/compare_command.cc
  cli/demo_command.cc
  cli/drawing_flags.cc
  cli/drive_command.cc
  cli/inspect_command.cc
  cli/line_reader.cc
  cli/main.cc
  cli/map_commands.cc
  cli/matrix_command.cc
  cli/plan_command.cc
  cli/replay_command.cc
  cli/session_commands.cc
  cli/simulate_command.cc
  cli/trace_player.cc
  cli/trip_flags.cc
  cli/whole_trip.cc
  common/command.cc
  common/histogram.cc
  common/hosted_map.cc
  common/map_source.cc
  common/output.cc
  common/route_cursor.cc
  common/route_text.cc
  common/terminal.cc
  common/values.cc
  draw/map_projection.cc
  draw/panel.cc
  draw/picture.cc
  draw/text_drawing.cc
  fleet/demo_renderer.cc
  fleet/fleet.cc
  fleet/job_sites.cc
  fleet/simulation.cc)
target_compile_definitions(replan PRIVATE REPLAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(replan PRIVATE
  replan_client replan_wire CLI11::CLI11 nlohmann_json::nlohmann_json
  PkgConfig::ReplanDrawing)
# Almost all of it runs once, so it is not worth the time to optimise further.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT REPLAN_SANITIZE)
  target_compile_options(replan PRIVATE -O1)
endif()
