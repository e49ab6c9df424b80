# A user's project, which finds Replan installed or, given REPLAN_URL, fetches it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

set(REPLAN_URL "" CACHE STRING "A git repository to fetch Replan from")
set(REPLAN_TAG "" CACHE STRING "The commit to fetch")
set(PARTS core client CACHE STRING "The libraries to use")

if(REPLAN_URL)
  include(FetchContent)
  FetchContent_Declare(replan GIT_REPOSITORY ${REPLAN_URL} GIT_TAG ${REPLAN_TAG})
  FetchContent_MakeAvailable(replan)
else()
  find_package(replan 0.1 REQUIRED COMPONENTS ${PARTS})
endif()

foreach(part ${PARTS})
  add_executable(use_${part} use_${part}.cc)
  target_link_libraries(use_${part} PRIVATE replan::${part})
endforeach()
