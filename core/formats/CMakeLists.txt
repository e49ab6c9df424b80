find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(REPLAN_CSV_LIBRARY csv REQUIRED)
find_library(REPLAN_NETPBM_LIBRARY netpbm REQUIRED)
find_library(REPLAN_UTF8PROC_LIBRARY utf8proc REQUIRED)
find_library(REPLAN_YAML_LIBRARY yaml REQUIRED)

target_sources(replan_core PRIVATE
  ../base/text.cc
  ../map/graph_builder.cc
  ../map/id_table.cc
  closure_flags.cc
  csv.cc
  csv_layout.cc
  csv_pairing.cc
  csv_row.cc
  dimacs.cc
  document.cc
  document_json.cc
  document_yaml.cc
  geojson.cc
  gzip.cc
  image.cc
  import.cc
  inspect.cc
  keepout.cc
  lif.cc
  lif_trajectory.cc
  lines.cc
  moving_ai.cc
  netpbm.cc
  notes.cc
  nurbs.cc
  opentcs.cc
  opentcs_layout.cc
  read_files.cc
  rmf.cc
  ros.cc
  scenario.cc
  source.cc
  table.cc
  trace.cc
  units.cc)
target_link_libraries(replan_core PRIVATE
  absl::cleanup $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PNG::PNG pugixml::pugixml
  ZLIB::ZLIB ${REPLAN_CSV_LIBRARY} ${REPLAN_NETPBM_LIBRARY} ${REPLAN_UTF8PROC_LIBRARY}
  ${REPLAN_YAML_LIBRARY})
# These libraries' headers define macros with everyday names.
set_source_files_properties(image.cc netpbm.cc TARGET_DIRECTORY replan_core
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
