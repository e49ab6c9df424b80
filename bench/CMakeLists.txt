find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)

# Workloads, the baseline, flags and tables.
add_library(replan_bench_support STATIC
  baseline.cc cell_costs.cc benchmark_result.cc generate_maps.cc generate_traces.cc
  inputs.cc measure.cc run.cc sizes.cc table.cc targets.cc)
target_link_libraries(replan_bench_support PUBLIC replan_core
                      PRIVATE Boost::headers CLI11::CLI11)
# The baseline is optimised as Replan's searches are; the flags need no speed.
set_source_files_properties(baseline.cc PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(run.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(replan-bench
  anytime_suite.cc fleet_suite.cc main.cc replay.cc replay_suites.cc sizes_suite.cc)
target_link_libraries(replan-bench PRIVATE replan_bench_support)

add_executable(import_bench import_bench.cc)
target_link_libraries(import_bench PRIVATE replan_core)

# It starts the server as the tests do.
if(TARGET replan_test_server)
  find_package(nlohmann_json REQUIRED)
  add_executable(replan-bench-grpc
    grpc/calls_suite.cc grpc/fleet_suites.cc grpc/main.cc grpc/processes.cc
    grpc/round_trip_suite.cc)
  target_link_libraries(replan-bench-grpc PRIVATE
    replan_bench_support replan_client replan_test_server replan_wire
    nlohmann_json::nlohmann_json)
  add_dependencies(replan-bench-grpc replan replan-server)
endif()
