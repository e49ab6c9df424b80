# A user's project would not link against instrumented libraries.
if(REPLAN_INSTALL AND NOT REPLAN_SANITIZE)
  add_test(NAME Packages.InstalledProgramsAndLibrariesPlanARoute
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test ${PROJECT_BINARY_DIR} ${PROJECT_VERSION})
endif()
