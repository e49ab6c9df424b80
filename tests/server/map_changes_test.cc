#include "tests/server/harness.h"

// Counting, limiting and listing the active changes.
namespace replan::server_test {
namespace {

class MapChanges : public ServerTest {
 protected:
  // Sets a factor on each cell from `first_index` of a grid 1000 cells wide.
  absl::Status SetCells(const std::string& layer, int first_index, int count) {
    v1::UpdateCostsRequest request;
    request.set_map("m");
    for (int i = first_index; i < first_index + count; ++i) {
      v1::Change& change = *request.add_changes();
      change.set_layer(layer);
      change.mutable_cells()->set_x(i % 1'000);
      change.mutable_cells()->set_y(i / 1'000);
      change.set_factor(2);
    }
    return api_->UpdateCosts(request).status();
  }
};

TEST_F(MapChanges, TheResponseCountsWhatEachChangeMatched) {
  StartWith(R"(name: "m" graph {
      nodes { id: "S" point {} } nodes { id: "G" point { x: 10 } }
      edges { from: "S" to: "G" } edges { from: "G" to: "S" } })");
  const auto make_area = [](int y) {
    return absl::StrFormat(
        " changes { blocked: true area { corners { x: 4 y: %d } corners { x: 6 "
        "y: %d } corners { x: 5 y: %d } } }",
        y - 1, y - 1, y + 1);
  };
  EXPECT_THAT(api_->UpdateCosts("map: 'm' changes { edge: 'S>G' factor: 2 }" +
                                make_area(50) + make_area(0))
                  .value()
                  .matched_counts(),
              ElementsAre(1, 0, 2));

  ASSERT_THAT(api_->DeleteMap("name: 'm'"), Succeeds());
  ASSERT_THAT(api_->CreateMap(MakeGridMap(".../...")), Succeeds());
  EXPECT_THAT(api_->UpdateCosts("map: 'm' changes { cells { width: 3 height: 2 "
                                "} blocked: true }")
                  .value()
                  .matched_counts(),
              ElementsAre(6));
}

TEST_F(MapChanges, AtTheLayerLimitOneLayerCanReplaceAnother) {
  StartWith(MakeGraphMap(kShortcut));
  std::string fill = "map: 'm'";
  for (int i = 0; i < 10'000; ++i) {
    absl::StrAppend(&fill, " changes { layer: '", i, "' edge: 'S>G' cost: 6 }");
  }
  ASSERT_THAT(api_->UpdateCosts(fill), Succeeds());
  const std::string add = " changes { layer: 'new' edge: 'A>G' blocked: true }";
  EXPECT_THAT(api_->UpdateCosts("map: 'm'" + add),
              Fails(Code::kResourceExhausted, "10000 layers"));
  EXPECT_THAT(
      api_->UpdateCosts("map: 'm' changes { layer: '0' clear: true }" + add),
      Succeeds());
  EXPECT_THAT(api_->Route(), Costs(6));
}

TEST_F(MapChanges, AMillionChangesCanBeResentAndListedByPage) {
  constexpr int kBatchSize = 100'000;
  StartWith(MakeRandomCostMap(1'000));
  ASSERT_THAT(SetCells("small", 0, 3), Succeeds());
  for (int batch = 0; batch < 9; ++batch) {
    ASSERT_THAT(SetCells("large", batch * kBatchSize, kBatchSize), Succeeds());
  }
  EXPECT_THAT(SetCells("large", 0, kBatchSize), Succeeds());
  EXPECT_THAT(SetCells("large", 9 * kBatchSize, kBatchSize),
              Fails(Code::kResourceExhausted, "1000000 changes"));

  // Each is at a new revision. Together they would outlast the timeout if each
  // listed the large layer, which takes about a second.
  const Clock::time_point deadline = Clock::now() + kWaitTimeout;
  for (int i = 0; i < 200; ++i) {
    ASSERT_THAT(SetCells("small", 0, 1), Succeeds());
    ASSERT_EQ(
        api_->ListChanges("map: 'm' layer: 'small'").value().changes_size(), 3);
    ASSERT_EQ(api_->ListChanges("map: 'm' page_size: 5").value().changes_size(),
              5);
    ASSERT_LT(Clock::now(), deadline);
  }
}

TEST_F(MapChanges, PagesOfOneLayerIgnoreLaterUpdates) {
  StartWith(MakeRandomCostMap(1'000));
  ASSERT_THAT(SetCells("a", 0, 10), Succeeds());
  ASSERT_THAT(SetCells("b", 0, 700), Succeeds());
  v1::ListChangesRequest request =
      *Text<v1::ListChangesRequest>("map: 'm' layer: 'b' page_size: 300");
  int expected_x = 0;
  do {
    const auto page = api_->ListChanges(request).value();
    for (const v1::Change& change : page.changes()) {
      ASSERT_EQ(change.cells().x(), expected_x++);
    }
    request.set_page_token(page.next_page_token());
    api_->Change("layer: 'b' clear: true");
  } while (!request.page_token().empty());
  EXPECT_EQ(expected_x, 700);
}

TEST_F(MapChanges, OnlyTheLatestUnfinishedListingsAreKept) {
  StartWith(MakeGridMap("..."));
  std::vector<std::string> requests;
  for (int i = 0; i < 9; ++i) {
    ASSERT_THAT(SetCells("a", 0, 2), Succeeds());
    const auto page = api_->ListChanges("map: 'm' page_size: 1").value();
    requests.push_back("map: 'm' page_token: '" + page.next_page_token() + "'");
  }
  EXPECT_THAT(api_->ListChanges(requests[0]), Fails(Code::kAborted, "again"));
  EXPECT_THAT(api_->ListChanges(requests[1]), Succeeds());
}

}  // namespace
}  // namespace replan::server_test
