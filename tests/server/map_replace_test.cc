#include "tests/server/harness.h"

// What a map keeps when its layout is replaced, on each store.
namespace replan::server_test {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

// A free 5 x 1 ROS map, and a keepout mask in which `masked_x` is black.
v1::CreateMapRequest MakeMaskedMap(int masked_x) {
  v1::CreateMapRequest request;
  request.set_name("m");
  for (const std::string name : {"site", "keepout"}) {
    v1::MapFile& yaml = *request.mutable_files()->add_files();
    yaml.set_name(name + ".yaml");
    yaml.set_content("image: " + name +
                     ".pgm\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\n"
                     "occupied_thresh: 0.65\nfree_thresh: 0.25\n");
    v1::MapFile& image = *request.mutable_files()->add_files();
    image.set_name(name + ".pgm");
    image.set_content("P2 5 1 255\n");
    for (int x = 0; x < 5; ++x) {
      *image.mutable_content() +=
          name == "keepout" && x == masked_x ? "0 " : "254 ";
    }
  }
  return request;
}

class MapReplacement : public ServerTest,
                       public ::testing::WithParamInterface<const char*> {
 protected:
  std::vector<std::string> GetFlags() {
    return {GetStoreFlag(GetParam()), kLongStoreTimeout};
  }
  void RestartIfDurable() {
    if (std::string_view(GetParam()) == "Memory") return;
    server_->Stop(SIGKILL);
    Start(GetFlags());
  }
  // Returns the notes.
  std::vector<std::string> ReplaceLayout(v1::CreateMapRequest request) {
    request.set_replace(true);
    const auto notes = api_->CreateMap(request).value().notes();
    return {notes.begin(), notes.end()};
  }
  // The first row of the grid, with # for each closed cell.
  std::string DrawClosedCells(int width) {
    std::string row;
    for (int x = 0; x < width; ++x) {
      const v1::Route route = api_->Route(absl::StrFormat(
          "start { cell { x: %d } } goals { cell { x: %d } }", x, x));
      row += route.outcome() == v1::OUTCOME_FOUND ? '.' : '#';
    }
    return row;
  }
};

INSTANTIATE_TEST_SUITE_P(, MapReplacement, ::testing::ValuesIn(kStores),
                         [](const auto& run) { return run.param; });

TEST_P(MapReplacement, AClosureIsDormantUntilItsEdgeReturns) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  api_->Change("layer: 'spill' edge: 'A>G' blocked: true");
  v1::CreateMapRequest renamed = MakeGraphMap(kShortcut);
  renamed.mutable_graph()->mutable_edges(1)->set_id("aisle");
  EXPECT_THAT(ReplaceLayout(renamed),
              Contains(::testing::AllOf(HasSubstr("spill"), HasSubstr("A>G"),
                                        HasSubstr("dormant"))));
  RestartIfDurable();
  EXPECT_THAT(api_->Route(), Costs(2));
  const auto listing = api_->ListChanges("map: 'm'").value();
  ASSERT_EQ(listing.changes_size(), 1);
  EXPECT_TRUE(listing.changes(0).dormant());

  EXPECT_THAT(ReplaceLayout(MakeGraphMap(kShortcut)), IsEmpty());
  EXPECT_THAT(api_->Route(), Costs(5));
  RestartIfDurable();
  EXPECT_THAT(api_->Route(), Costs(5));
}

TEST_P(MapReplacement, AClosedNodeStaysClosedToANewEdge) {
  const std::string edges = "S>N 1, B>N 1, N>G 1, S>G 10";
  StartWith(MakeGraphMap(edges), GetFlags());
  api_->Change("layer: 'works' node: 'N' blocked: true");
  api_->Change("layer: 'works' edge: 'B>N' blocked: true");
  RestartIfDurable();
  ReplaceLayout(MakeGraphMap(edges + ", S>N 1"));
  EXPECT_THAT(api_->Route(), Costs(10));
  RestartIfDurable();
  EXPECT_THAT(api_->Route(), Costs(10));
}

TEST_P(MapReplacement, OverlappingAreasCloseARenamedLane) {
  const auto make_map = [](const char* lane) {
    return *Text<v1::CreateMapRequest>(absl::StrFormat(
        R"(name: "m" graph {
          nodes { id: "S" point {} } nodes { id: "G" point { x: 10 } }
          nodes { id: "B" point { y: 2 } } nodes { id: "C" point { x: 10 y: 2 } }
          edges { id: "%s" from: "S" to: "G" } edges { from: "B" to: "C" } })",
        lane));
  };
  StartWith(make_map("old"), GetFlags());
  for (const int bottom : {-1, 1}) {
    api_->Change(absl::StrFormat(
        "layer: 'works' blocked: true area { corners { x: 4 y: %d } corners { "
        "x: 6 y: %d } corners { x: 6 y: 3 } corners { x: 4 y: 3 } }",
        bottom, bottom));
  }
  ReplaceLayout(make_map("new"));
  RestartIfDurable();
  EXPECT_EQ(api_->Route().outcome(), v1::OUTCOME_NO_ROUTE);
}

TEST_P(MapReplacement, ARectangleIsWholeAgainWhenTheGridGrowsBack) {
  StartWith(MakeGridMap("......"), GetFlags());
  api_->Change("cells { x: 2 width: 2 } blocked: true");
  api_->Change("cells { x: 5 } blocked: true");
  ReplaceLayout(MakeGridMap("..."));
  RestartIfDurable();
  EXPECT_EQ(DrawClosedCells(3), "..#");
  ReplaceLayout(MakeGridMap("......"));
  EXPECT_EQ(DrawClosedCells(6), "..##.#");
}

TEST_P(MapReplacement, ADormantLayerStillExpires) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  api_->Change("layer: 'spill' edge: 'A>G' blocked: true ttl { seconds: 1 }");
  ReplaceLayout(MakeGraphMap("S>G 5"));
  RestartIfDurable();
  EXPECT_TRUE(WaitUntil(
      [&] { return api_->ListChanges("map: 'm'").value().changes().empty(); }));
}

TEST_P(MapReplacement, ANewMaskReplacesTheOldAndKeepsAnOperatorsClosure) {
  StartWith(MakeMaskedMap(0), GetFlags());
  api_->Change("layer: 'keepout' cells { x: 1 } factor: 2");
  api_->Change(
      "layer: 'keepout' cells { x: 3 } blocked: true ttl { seconds: 1000 }");
  RestartIfDurable();
  EXPECT_THAT(ReplaceLayout(MakeMaskedMap(1)),
              Contains(HasSubstr("2 change(s)")));
  EXPECT_EQ(DrawClosedCells(5), ".#.#.");
  const auto listing = api_->ListChanges("map: 'm'").value();
  for (const v1::Change& change : listing.changes()) {
    EXPECT_FALSE(change.has_ttl());
  }
  RestartIfDurable();
  ReplaceLayout(MakeMaskedMap(4));
  EXPECT_EQ(DrawClosedCells(5), "...##");
}

TEST_P(MapReplacement, AStaleCopyIsRefused) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  v1::CreateMapRequest request = MakeGraphMap("S>G 7");
  request.set_if_revision(api_->Route().map_revision());
  EXPECT_THAT(api_->CreateMap(request),
              Fails(Code::kInvalidArgument, "if_revision needs replace"));
  request.set_replace(true);
  ASSERT_THAT(api_->CreateMap(request), Succeeds());
  RestartIfDurable();
  request.mutable_graph()->mutable_edges(0)->set_cost(8);
  EXPECT_THAT(api_->CreateMap(request), Fails(Code::kAborted, "if_revision"));
  EXPECT_THAT(api_->Route(), Costs(7));
  request.set_name("missing");
  EXPECT_THAT(api_->CreateMap(request), Fails(Code::kNotFound, "\"missing\""));
}

}  // namespace
}  // namespace replan::server_test
