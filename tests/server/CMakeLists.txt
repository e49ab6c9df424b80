add_library(replan_test_server STATIC ../support/server_process.cc)
target_link_libraries(replan_test_server PUBLIC replan_core)
add_dependencies(replan_test_server replan-server)
target_compile_definitions(replan_test_server PRIVATE
  REPLAN_SERVER_PATH="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/replan-server")

find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_library(replan_server_harness STATIC
  harness.cc model.cc ../support/postgres_process.cc ../support/postgres_proxy.cc)
target_link_libraries(replan_server_harness
  PUBLIC GTest::gmock replan_proto replan_test_server PkgConfig::httplib
  PRIVATE replan_health PkgConfig::libpq)
target_compile_options(replan_server_harness PRIVATE -O0)

replan_test(replica_test
  SOURCES model_test.cc replica_faults_test.cc replica_fleet_test.cc replica_test.cc
  LIBRARIES replan_client replan_health replan_server_harness)
set_target_properties(replan_server_harness replica_test PROPERTIES UNITY_BUILD ON)

replan_test(server_test
  SOURCES ../proto/wire_test.cc access_test.cc backup_test.cc compression_test.cc
          diagnosis_test.cc fleet_test.cc import_test.cc isolation_test.cc layers_test.cc
          limits_test.cc locations_test.cc map_changes_test.cc map_concurrency_test.cc
          map_replace_test.cc maps_test.cc memory_test.cc migration_test.cc plan_test.cc
          progress_test.cc scheduler_test.cc session_events_test.cc session_test.cc
          store_refusal_test.cc store_test.cc stored_state_test.cc timing_test.cc
  LIBRARIES replan_health replan_ports replan_server_harness)
set_target_properties(server_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 11)

find_package(ZLIB REQUIRED)
target_sources(server_test PRIVATE
  oversize_test.cc ../core/formats/encode.cc ../fuzz/script.cc ../fuzz/script_mutator.cc
  ../fuzz/script_player.cc ../fuzz/script_seeds.cc ../fuzz/script_test.cc ../soak/relay.cc
  ../soak/soak_test.cc)
target_link_libraries(server_test PRIVATE ZLIB::ZLIB)

if(REPLAN_SANITIZE STREQUAL "thread")
  add_library(replan_grpc_hand_offs OBJECT ../thread/grpc_hand_offs.cc)
  target_link_libraries(replan-server PRIVATE replan_grpc_hand_offs)
endif()

replan_test(history_test
  SOURCES history_checker.cc history_cluster.cc history_driver.cc history_driver_map.cc
          history_driver_sessions.cc history_driver_views.cc history_generator.cc
          history_graph.cc history_grid.cc history_layouts.cc history_model.cc
          history_oracle.cc history_session.cc history_test.cc
  LIBRARIES replan_health replan_server_harness)
set_target_properties(history_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)
# The model evaluates the whole map again after each operation.
set_source_files_properties(history_graph.cc history_grid.cc history_model.cc history_oracle.cc
  PROPERTIES COMPILE_OPTIONS -O1)
