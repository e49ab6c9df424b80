# Optimised, unlike the tests: it does most of their work.
add_library(replan_oracle STATIC graph_oracle.cc grid_oracle.cc oracle.cc)
target_link_libraries(replan_oracle PUBLIC replan::core)

replan_test(planner_test
  SOURCES clearance_test.cc default_test.cc driving_test.cc known_faults_test.cc
          lane_driving_test.cc layer_history_test.cc layers_test.cc memory_budget_test.cc
          locations_test.cc guarantees_test.cc radius_test.cc small_maps.cc sweeps_test.cc
  LIBRARIES replan_oracle)
add_subdirectory(formats)
