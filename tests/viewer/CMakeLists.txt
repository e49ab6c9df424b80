add_test(NAME Viewer.Packages
  COMMAND npm ci --no-audit --no-fund --ignore-scripts --prefer-offline --loglevel=error
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Viewer.Packages PROPERTIES FIXTURES_SETUP playwright TIMEOUT 300)

foreach(topic Port Intervals Page Closing Connection Drawing)
  string(TOLOWER ${topic} stem)
  add_test(NAME Viewer.${topic} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${stem}_test.js)
  set_tests_properties(Viewer.${topic} PROPERTIES
    TIMEOUT 300 ENVIRONMENT REPLAN_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(Viewer.Page Viewer.Closing Viewer.Connection Viewer.Drawing PROPERTIES
  FIXTURES_REQUIRED playwright RESOURCE_LOCK chromium)
