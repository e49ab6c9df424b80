find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ReplanCairo REQUIRED IMPORTED_TARGET cairo)

replan_test(client_test
  SOURCES access_test.cc cli_changes_test.cc cli_local_test.cc cli_routes_test.cc
          cli_server_test.cc harness.cc
          library_test.cc session_ledger_test.cc
  LIBRARIES replan_client replan_test_server absl::node_hash_map
            nlohmann_json::nlohmann_json PkgConfig::ReplanCairo)
target_compile_definitions(client_test PRIVATE
  REPLAN_CLI_PATH="$<TARGET_FILE:replan>" REPLAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(client_test replan)
