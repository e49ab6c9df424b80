find_package(absl REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

set(stored ${CMAKE_CURRENT_BINARY_DIR}/stored/server/store/stored_session.pb)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stored)
add_custom_command(
  OUTPUT ${stored}.cc ${stored}.h
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR}/stored
          --proto_path=proto --proto_path=. server/store/stored_session.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS store/stored_session.proto)
add_library(replan_stored STATIC ${stored}.cc)
target_include_directories(replan_stored SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/stored)
target_link_libraries(replan_stored PUBLIC replan_proto)
set_target_properties(replan_stored PROPERTIES CXX_CLANG_TIDY "")

# Everything but the ports.
add_library(replan_service STATIC
  base/keyed_pool.cc
  base/log.cc
  base/memory_limit.cc
  base/metrics.cc
  base/names.cc
  base/serial_executor.cc
  base/scheduler.cc
  base/search_memory.cc
  base/search_throttle.cc
  base/task_queue.cc
  store/backup.cc
  store/journal.cc
  store/migration.cc
  store/postgres.cc
  store/postgres_commit.cc
  store/postgres_schema.cc
  store/postgres_store.cc
  store/replica.cc
  store/sqlite.cc
  store/sqlite_store.cc
  store/staged_file.cc
  store/store.cc
  maps/change_migration.cc
  maps/change_paginator.cc
  maps/map_api.cc
  maps/map_backlog.cc
  maps/map_sequencer.cc
  maps/map_source.cc
  maps/map_table.cc
  maps/map_table_writes.cc
  maps/map_writer.cc
  maps/served_map.cc
  maps/work_estimate.cc
  planning/matrix_job.cc
  planning/plan_job.cc
  store/records.cc
  planning/planner_api.cc
  service.cc
  sessions/session_subscribers.cc
  sessions/event_stream.cc
  sessions/inline_filter.cc
  sessions/planner_binding.cc
  sessions/route_search.cc
  sessions/session.cc
  sessions/session_record.cc
  sessions/session_reports.cc
  sessions/session_state.cc
  sessions/session_table.cc)
target_link_libraries(replan_service
  PUBLIC replan_wire
  PRIVATE replan_stored PkgConfig::libpq PkgConfig::prometheus spdlog::spdlog
          SQLite::SQLite3)

add_library(replan_ports STATIC
  net/access.cc
  net/address.cc
  net/credentials.cc
  net/admission_controller.cc
  net/grpc_calls.cc
  net/grpc_codec.cc
  net/grpc_compression.cc
  net/grpc_port.cc
  net/grpc_services.cc
  net/http_connection.cc
  net/http_port.cc
  net/http_server.cc
  net/same_site.cc)
target_link_libraries(replan_ports
  PUBLIC replan_service
  PRIVATE absl::synchronization gRPC::grpc++_reflection OpenSSL::SSL PkgConfig::httplib)

# gRPC implements the health service without its description, which reflection
# needs in order to offer it.
find_path(REPLAN_GRPC_PROTO_DIR grpc/health/v1/health.proto
          PATHS /usr/share/grpc-proto REQUIRED)
set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health.pb)
add_custom_command(
  OUTPUT ${health}.cc ${health}.h
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR}
          --proto_path=${REPLAN_GRPC_PROTO_DIR} grpc/health/v1/health.proto)
add_library(replan_health OBJECT ${health}.cc)
target_include_directories(replan_health SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(replan_health PUBLIC protobuf::libprotobuf)
set_target_properties(replan_health PROPERTIES UNITY_BUILD OFF CXX_CLANG_TIDY "")

add_subdirectory(viewer)

add_executable(replan-server flags.cc main.cc)
target_link_libraries(replan-server PRIVATE replan_health replan_ports replan_viewer)
set_source_files_properties(flags.cc PROPERTIES
  COMPILE_DEFINITIONS REPLAN_VERSION="${PROJECT_VERSION}"
  # CLI11 is slow to optimize, and runs once.
  COMPILE_OPTIONS -O0)

# Most of each file's compile time goes on the headers that they share.
set_target_properties(replan_service replan_ports PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
