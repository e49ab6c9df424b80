cmake_minimum_required(VERSION 3.25)
project(replan VERSION 0.1.0 LANGUAGES C CXX)

option(REPLAN_CORE_ONLY "Build only the planning library, without gRPC" OFF)
option(REPLAN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(REPLAN_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compiler.cmake)

add_subdirectory(core)
if(NOT REPLAN_UNITY_CORE)
  set_target_properties(replan_core PROPERTIES UNITY_BUILD OFF)
endif()
if(REPLAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
