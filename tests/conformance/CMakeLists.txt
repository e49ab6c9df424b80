replan_test(conformance_test
  SOURCES conformance_test.cc ../../bench/cell_costs.cc ../../bench/measure.cc
  LIBRARIES replan_client replan_test_server replan_wire)
add_dependencies(conformance_test replan-server)
