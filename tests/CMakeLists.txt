find_package(GTest REQUIRED)
include(GoogleTest)

# replan_test(NAME SOURCES file... LIBRARIES target...)
function(replan_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  # Tests spend longer compiling than running.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                           ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# replan_python_test(NAME FILE [ARGUMENT...])
function(replan_python_test name file)
  # Debian's python3-* packages are there only for Debian's own Python.
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/deploy;REPLAN_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()

add_subdirectory(core)
if(REPLAN_FUZZ)
  add_subdirectory(fuzz)
endif()
if(NOT REPLAN_CORE_ONLY)
  add_subdirectory(server)
  add_subdirectory(conformance)
  add_subdirectory(client)
  add_subdirectory(deploy)
  add_subdirectory(examples)
  add_subdirectory(packages)
  add_subdirectory(viewer)
endif()
