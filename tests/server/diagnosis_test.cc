#include "tests/server/routing_fixture.h"

namespace replan::server_test {
namespace {

using Diagnoses = RoutingFixture;
using ::testing::AllOf;
using ::testing::IsEmpty;

TEST_F(Diagnoses, NameOnlyTheLayersThatMatter) {
  ForEachAlgorithm(MakeGraphMap("S>A 1, A>G 1, S>X 1"), [&] {
    api_->Change("layer: 'spill' edge: 'A>G' blocked: true");
    api_->Change("layer: 'works' edge: 'S>X' blocked: true");
    const v1::Diagnosis diagnosis =
        Plan(FormatNode("S"), FormatNode("G")).diagnosis();
    EXPECT_THAT(diagnosis.layers(), ElementsAre("spill"));
    EXPECT_THAT(diagnosis.message(),
                AllOf(HasSubstr(R"(node "G")"), HasSubstr(R"(layer "spill")")));
    EXPECT_FALSE(diagnosis.has_via_index());
    EXPECT_THAT(Plan(FormatNode("S"),
                     FormatNode("G") +
                         "changes { layer: 'own' node: 'A' blocked: true }")
                    .diagnosis()
                    .layers(),
                ElementsAre("own", "spill"));
  });
}

TEST_F(Diagnoses, FindTwoLayersAmongHundreds) {
  StartWith(MakeOpenGrid(400, 3));
  std::string changes;
  for (int x = 2; x < 398; ++x) {
    absl::StrAppendFormat(&changes,
                          "changes { layer: 'c%d' cells { x: %d y: %d height: "
                          "%d } blocked: true }",
                          x, x, 0, x == 77 || x == 301 ? 3 : 1);
  }
  ASSERT_THAT(api_->UpdateCosts("map: 'm' " + changes), Succeeds());
  EXPECT_THAT(Plan(FormatCell(0, 1), FormatCell(399, 1)).diagnosis().layers(),
              ElementsAre("c301", "c77"));
}

TEST_F(Diagnoses, NameTheFirstUnreachableViaPoint) {
  StartWith(MakeGraphMap("S>A 1, A>G 1, B>A 1, C>B 1"));
  const v1::Diagnosis diagnosis =
      Plan(FormatNode("S"),
           FormatNode("G") +
               "via { node: 'A' } via { node: 'B' } via { node: 'C' }")
          .diagnosis();
  EXPECT_EQ(diagnosis.via_index(), 1);
  EXPECT_THAT(diagnosis.layers(), IsEmpty());
  EXPECT_THAT(diagnosis.message(), HasSubstr(R"(via point at node "B")"));
}

TEST_F(Diagnoses, IndexTheViaPointsOfThePlanRequest) {
  StartWith(MakeGraphMap("S>A 1, X>A 1"));
  EXPECT_EQ(Plan(FormatNode("S"),
                 FormatNode("A") + "via { node: 'S' } via { node: 'X' }")
                .diagnosis()
                .via_index(),
            1);
}

TEST_F(Diagnoses, KeepALayerThatOpensTheWay) {
  v1::CreateMapRequest map = MakeGraphMap("S>A 1, A>G 1, S>X 1");
  map.mutable_graph()->mutable_edges(0)->set_locked(true);
  StartWith(map);
  api_->Change("layer: 'door' edge: 'S>A' cost: 1 open: true");
  api_->Change("layer: 'door' edge: 'S>X' blocked: true");
  api_->Change("layer: 'spill' edge: 'A>G' blocked: true");
  EXPECT_THAT(Plan(FormatNode("S"), FormatNode("G")).diagnosis().layers(),
              ElementsAre("spill"));
}

TEST_F(Diagnoses, NameTheRuleThatExcludesTheVehicle) {
  v1::CreateMapRequest map = MakeGraphMap("S>A 1, A>G 1, S>L 1, G>X 1");
  map.mutable_graph()->mutable_edges(1)->add_rules()->set_load(
      v1::LOAD_UNLOADED);
  map.mutable_graph()->mutable_edges(2)->set_locked(true);
  StartWith(map);
  api_->Change("layer: 'works' edge: 'S>A' blocked: true");
  const v1::Diagnosis loaded =
      Plan(FormatNode("S"), FormatNode("X"), "vehicle { loaded: true }")
          .diagnosis();
  EXPECT_THAT(loaded.layers(), IsEmpty());
  EXPECT_THAT(loaded.message(),
              HasSubstr(R"(edge "A>G" on the way is not for loaded vehicles)"));
  EXPECT_THAT(Plan(FormatNode("S"), FormatNode("L")).diagnosis().message(),
              HasSubstr(R"(edge "S>L" on the way is locked)"));
  const v1::Route committed = UpdateSession(
      "position { node: 'S' } goals { node: 'G' } commitment { edges: 'S>A' }");
  EXPECT_THAT(committed, HasOutcome(v1::OUTCOME_COMMITMENT_BLOCKED));
  EXPECT_THAT(committed.diagnosis().message(), HasSubstr(R"(Edge "S>A")"));
  EXPECT_THAT(committed.diagnosis().layers(), ElementsAre("works"));
}

TEST_F(Diagnoses, CoverBlockedCellsAndBudgets) {
  StartWith(MakeGridMap("#....../......."));
  EXPECT_THAT(Plan(FormatCell(0, 0), FormatCell(6, 0)).diagnosis().message(),
              HasSubstr("cell (0, 0) is closed: it is a wall"));
  EXPECT_THAT(Plan(FormatCell(1, 0), FormatCell(6, 1),
                   "algorithm: ALGORITHM_DIJKSTRA max_expansions: 2")
                  .diagnosis()
                  .message(),
              HasSubstr("max_expansions=2"));
  EXPECT_FALSE(Plan(FormatCell(1, 0), FormatCell(6, 0)).has_diagnosis());
  api_->Change("layer: 'pallet' cells { x: 6 } blocked: true");
  const v1::Route route = Plan(FormatCell(1, 0), FormatCell(6, 0));
  EXPECT_THAT(route, HasOutcome(v1::OUTCOME_GOAL_BLOCKED));
  EXPECT_THAT(route.diagnosis().layers(), ElementsAre("pallet"));
}

TEST_F(Diagnoses, AreResentOnlyWhenANamedLayerIsRemoved) {
  StartWith(MakeGraphMap("S>A 1, A>G 1, S>X 1"));
  api_->Change("layer: 'spill' edge: 'A>G' blocked: true");
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("s"))
                  .route()
                  .diagnosis()
                  .layers(),
              ElementsAre("spill"));
  api_->Change("layer: 'works' edge: 'A>G' blocked: true");
  EXPECT_TRUE(stream->SendAndReceive("session: 's' position { node: 'A' }")
                  .has_unchanged());
  api_->Change("layer: 'spill' clear: true");
  EXPECT_THAT(stream->Next().route().diagnosis().layers(),
              ElementsAre("works"));
}

}  // namespace
}  // namespace replan::server_test
