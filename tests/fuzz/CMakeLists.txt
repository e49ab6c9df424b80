find_package(ZLIB REQUIRED)

function(replan_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()

# Only the product's own code guides the search.
foreach(library replan_core replan_wire replan_service)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
target_compile_options(replan_proto PRIVATE -O0)

replan_fuzzer(map_fuzzer
  SOURCES map_fuzzer.cc ../core/formats/encode.cc
  LIBRARIES replan::core ZLIB::ZLIB)
foreach(reader moving-ai scenario trace ros keepout image lif geojson opentcs rmf dimacs
               dimacs-coordinates csv)
  add_custom_command(TARGET map_fuzzer POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink map_fuzzer ${PROJECT_BINARY_DIR}/fuzz/fuzz-${reader})
endforeach()

replan_fuzzer(fuzz-requests
  SOURCES request_fuzzer.cc script.cc script_mutator.cc script_player.cc script_seeds.cc
  LIBRARIES replan_service)
target_compile_options(fuzz-requests PRIVATE -O0)
