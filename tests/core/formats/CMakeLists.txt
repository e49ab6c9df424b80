find_package(ZLIB REQUIRED)

replan_test(formats_test
  SOURCES
    csv_rules_test.cc
    csv_test.cc
    encode.cc
    graph_builder_test.cc
    graph_formats_test.cc
    grid_formats_test.cc
    import_rules_test.cc
    import_support.cc
    import_test.cc
    prohibitions_test.cc
    public_maps_test.cc
  LIBRARIES replan::core ZLIB::ZLIB)
# Compiles GoogleMock's headers once.
set_target_properties(formats_test PROPERTIES UNITY_BUILD ON)
# Its own search of large grids is too slow without optimisation.
set_source_files_properties(public_maps_test.cc PROPERTIES COMPILE_OPTIONS -O1)
