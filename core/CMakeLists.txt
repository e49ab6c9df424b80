find_package(absl REQUIRED)
find_package(Threads REQUIRED)

add_library(replan_core STATIC)
add_library(replan::core ALIAS replan_core)
set(hot_sources
  algorithms/a_star.cc
  algorithms/algorithms.cc
  algorithms/ara_star.cc
  algorithms/bidirectional.cc
  algorithms/d_star.cc
  algorithms/hierarchy_a_star.cc
  algorithms/jump_point_search.cc
  algorithms/jump_pruning.cc
  algorithms/real_time.cc
  algorithms/repairing.cc
  algorithms/theta_star.cc
  costs/change_log.cc
  costs/field.cc
  costs/change_coverage.cc
  costs/graph_compose.cc
  costs/graph_field.cc
  costs/grid_compose.cc
  costs/grid_field.cc
  costs/grid_inflation.cc
  costs/grid_paths.cc
  costs/inflation.cc
  costs/layer.cc
  costs/layer_effects.cc
  costs/layers.cc
  costs/sweeps.cc
  heuristics/landmark_heuristic.cc
  heuristics/hierarchy.cc
  heuristics/landmarks.cc
  heuristics/distance_table.cc
  kernels/block_repair.cc
  kernels/block_table.cc)
target_sources(replan_core PRIVATE
  ${hot_sources}
  base/memory_budget.cc
  costs/change_log_shapes.cc
  costs/field_size.cc
  costs/target_key.cc
  map/box_tree.cc
  map/graph.cc
  map/graph_locations.cc
  map/graph_targets.cc
  map/grid.cc
  map/grid_targets.cc
  map/map.cc
  map/polygon.cc
  planner/algorithm_selector.cc
  planner/catalog.cc
  planner/change_listing.cc
  planner/cost_matrix.cc
  planner/diagnoser.cc
  planner/diagnosis_text.cc
  planner/expanded_points.cc
  planner/fit_changes.cc
  planner/goal_selection.cc
  planner/lane_snapping.cc
  planner/layer_removal.cc
  planner/leg.cc
  planner/leg_chain.cc
  planner/link_builder.cc
  planner/live_map.cc
  planner/planner.cc
  planner/reframe.cc
  planner/resolved_trip.cc
  planner/route_comparison.cc
  planner/search_pruning.cc
  planner/session_costs.cc
  planner/stop.cc
  planner/trip_plan.cc
  planner/vehicle_cost_cache.cc
  planner/vehicle_cost_cache_table.cc
  planner/via_progress.cc
  planner/waypoint.cc)
# A file with options of its own is left out of a unity build.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT REPLAN_SANITIZE AND NOT REPLAN_UNITY_CORE)
  # By default GCC stops inlining part of the way through these templates.
  set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS
    "-O3;$<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300;--param=large-function-growth=500>")
endif()
# costs/sweeps.cc passes wide vectors, but only to functions that are inlined.
target_compile_options(replan_core PRIVATE -Wno-psabi)
target_compile_features(replan_core PUBLIC cxx_std_20)
target_include_directories(replan_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(replan_core PUBLIC
  absl::btree absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::node_hash_map
  absl::inlined_vector absl::status
  absl::statusor absl::str_format absl::strings absl::time Threads::Threads)
add_subdirectory(formats)
