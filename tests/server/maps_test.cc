#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

using Maps = ServerTest;

TEST_F(Maps, AreCreatedReadAndDeleted) {
  Start();
  const v1::MapInfo made =
      api_->CreateMap(MakeGridMap("..#/...")).value().map();
  EXPECT_EQ(made.free_cells(), 5);
  EXPECT_EQ(made.blocked_cells(), 1);
  EXPECT_THAT(api_->CreateMap(MakeGridMap("..")),
              Fails(Code::kAlreadyExists, "replace"));
  EXPECT_TRUE(WaitUntil(
      [&] { return api_->GetMap(R"(name: "m")").value().map().prepared(); }));

  const auto got = api_->GetMap(R"(name: "m" with_layout: true)").value();
  EXPECT_EQ(got.grid().cells(), MakeGridMap("..#/...").grid().cells());
  EXPECT_EQ(got.moves(), v1::MOVES_FOUR);

  const uint64_t last = api_->Change("cells {} blocked: true");
  EXPECT_THAT(api_->DeleteMap(R"(name: "m")"), Succeeds());
  EXPECT_THAT(api_->GetMap(R"(name: "m")"), Fails(Code::kNotFound, "\"m\""));
  EXPECT_GT(api_->CreateMap(MakeGridMap("..")).value().map().revision(), last);
  EXPECT_EQ(api_->ListChanges(R"(map: "m")").value().changes_size(), 0);
}

TEST_F(Maps, RevisionsDoNotRepeatAfterARestartWithoutAStore) {
  StartWith(MakeGraphMap(kShortcut));
  const uint64_t last = api_->Change(R"(edge: "S>A" factor: 2)");
  Start();
  EXPECT_GT(api_->CreateMap(MakeGraphMap(kShortcut)).value().map().revision(),
            last);
}

TEST_F(Maps, AreReadFromFiles) {
  StartWith(R"(name: "m" files {
    files { name: "a.yaml" content: "image: a.pgm\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n" }
    files { name: "a.pgm" content: "P2 3 1 255\n254 205 254\n" } })");
  const std::string trip = "start { cell {} } goals { cell { x: 2 } }";
  EXPECT_EQ(api_->Route(trip).outcome(), v1::OUTCOME_NO_ROUTE);
  EXPECT_EQ(api_->Route(trip + "options { vehicle { allow_unknown: true } }")
                .outcome(),
            v1::OUTCOME_FOUND);
}

TEST_F(Maps, BadOnesAreRefusedWithTheCause) {
  Start();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(grid {})", "name is missing"},
      {R"(name: "a\nb" grid {})", "control character"},
      {"name: '" + std::string(257, 'x') + "' grid {}", "256 bytes"},
      {R"(name: "m")", "grid, graph and files"},
      {R"(name: "m" grid { width: 1 height: 1 cells: "a" })", "encoding"},
      {R"(name: "m" grid { width: 1 height: 1 cells: "a" encoding: 9 })",
       "encoding: unknown value 9"},
      {R"(name: "m" moves: 7 grid {})", "moves"},
      {R"(name: "m" graph { nodes { id: "A" } edges { from: "A" to: "Z" cost: 1 } })",
       "Z"},
      {R"(name: "m" files { files { name: "x.bin" content: "\001" } })",
       "x.bin"},
  };
  for (const auto& [request, cause] : cases) {
    EXPECT_THAT(api_->CreateMap(request), Fails(Code::kInvalidArgument, cause));
  }
  EXPECT_EQ(api_->ListMaps("").value().maps_size(), 0);
}

TEST_F(Maps, AreListedInPages) {
  Start();
  for (const char* name : {"c", "a", "d", "b", "e"}) {
    ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, name)), Succeeds());
  }
  std::string names;
  v1::ListMapsRequest request;
  request.set_page_size(2);
  do {
    const auto page = api_->ListMaps(request).value();
    for (const v1::MapInfo& map : page.maps()) names += map.name();
    names += "|";
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(names, "ab|cd|e|");
  EXPECT_THAT(api_->ListMaps(R"(page_token: "a")"),
              Fails(Code::kInvalidArgument, "page_token"));
  EXPECT_THAT(api_->ListMaps("page_size: -1"),
              Fails(Code::kInvalidArgument, "page_size"));
}

TEST_F(Maps, AnUpdateIsAppliedAtomically) {
  StartWith(MakeGraphMap(kShortcut));
  const uint64_t revision = api_->Route().map_revision();
  const std::string close = R"(map: "m" changes { edge: "A>G" blocked: true })";
  EXPECT_THAT(
      api_->UpdateCosts(close + R"(changes { edge: "X" blocked: true })"),
      Fails(Code::kNotFound, "\"X\""));
  EXPECT_THAT(
      api_->UpdateCosts(close + R"(changes { edge: "S>A" blocked: false })"),
      Fails(Code::kInvalidArgument, "changes[1]: blocked"));
  EXPECT_THAT(
      api_->UpdateCosts(close + R"(changes { edge: "S>A" factor: nan })"),
      Fails(Code::kInvalidArgument, "factor"));
  EXPECT_THAT(
      api_->UpdateCosts(absl::StrCat(close, "if_revision: ", revision - 1)),
      Fails(Code::kAborted, "if_revision"));
  EXPECT_THAT(api_->Route(), Costs(2));
  EXPECT_EQ(api_->UpdateCosts(absl::StrCat(close, "if_revision: ", revision))
                .value()
                .revision(),
            revision + 1);
  EXPECT_THAT(api_->Route(), Costs(5));
}

TEST_F(Maps, WritersDoNotUndoEachOther) {
  StartWith(MakeGraphMap(kShortcut));
  api_->Change(R"(layer: "operator" edge: "A>G" blocked: true)");
  api_->Change(R"(layer: "sensor" edge: "A>G" blocked: true)");
  api_->Change(R"(layer: "sensor" edge: "A>G" clear: true)");
  api_->Change(R"(layer: "sensor" edge: "S>G" factor: 2)");
  api_->Change(R"(layer: "sensor" edge: "S>G" factor: 2)");
  EXPECT_THAT(api_->Route(), Costs(10));

  const auto all = api_->ListChanges(R"(map: "m")").value();
  ASSERT_EQ(all.changes_size(), 2);
  EXPECT_EQ(all.changes(0).ShortDebugString(),
            R"(layer: "operator" edge: "A>G" blocked: true)");
  const auto one = api_->ListChanges(R"(map: "m" layer: "sensor")").value();
  ASSERT_EQ(one.changes_size(), 1);
  EXPECT_EQ(one.changes(0).factor(), 2);
}

TEST_F(Maps, AClosureKeepsItsPositionWhenTheGridsFrameMoves) {
  StartWith(MakeGridMap("..#./...."));
  api_->Change("layer: 'spill' cells { x: 1 y: 1 } blocked: true");
  api_->Change("layer: 'door' cells { x: 2 } cost: 1 open: true");
  const auto stream = api_->Navigate();
  stream->SendAndReceive(
      R"(session: "v" map: "m" position { cell {} } goals { cell { y: 1 } }
                 changes { cells { x: 3 } factor: 2 })");
  const auto replace = [&](double origin) {
    v1::CreateMapRequest request = MakeGridMap("....#./......");
    request.mutable_grid()->mutable_origin()->set_x(origin);
    request.set_replace(true);
    return api_->CreateMap(request).value().notes();
  };
  const auto is_open = [&](int x, int y) {
    return api_
               ->Route(absl::StrFormat(
                   "start { cell {} } goals { cell { x: %d y: %d } }", x, y))
               .outcome() != v1::OUTCOME_GOAL_BLOCKED;
  };
  EXPECT_THAT(replace(-2), ElementsAre(HasSubstr("origin")));
  EXPECT_THAT(stream->Next(), Costs(1));
  EXPECT_TRUE(is_open(1, 1) && is_open(2, 1) && is_open(4, 1) && is_open(4, 0));
  EXPECT_FALSE(is_open(3, 1));

  EXPECT_THAT(replace(-1.5),
              ::testing::Contains(HasSubstr("does not line up")));
  EXPECT_FALSE(is_open(2, 1) || is_open(3, 1) || is_open(4, 0));
}

TEST_F(Maps, PagesOfChangesShowOneRevision) {
  StartWith(MakeGraphMap(kShortcut));
  api_->Change(R"(layer: "a" edge: "S>A" factor: 2)");
  const uint64_t revision = api_->Change(R"(layer: "b" edge: "S>G" factor: 3)");
  const auto first = api_->ListChanges(R"(map: "m" page_size: 1)").value();
  api_->Change(R"(layer: "b" clear: true)");
  const auto second = api_->ListChanges(R"(map: "m" page_token: ")" +
                                        first.next_page_token() + "\"")
                          .value();
  ASSERT_EQ(second.changes_size(), 1);
  EXPECT_EQ(second.changes(0).layer(), "b");
  EXPECT_EQ(second.revision(), revision);
  EXPECT_EQ(second.next_page_token(), "");
}

TEST_F(Maps, TheProcessReportsHealthAndMetrics) {
  StartWith(MakeGraphMap(kShortcut, "m\"\\"), {"--log-level=info"});
  EXPECT_THAT(api_->Plan(R"(map: "other")"), Fails(Code::kNotFound, "other"));
  EXPECT_TRUE(api_->IsServing());
  EXPECT_TRUE(api_->IsServing("replan.v1.PlannerService"));
  EXPECT_EQ(HttpGet("/healthz").first, 200);
  EXPECT_EQ(HttpGet("/readyz").first, 200);
  EXPECT_EQ(GetMetric("replan_maps"), 1);
  EXPECT_EQ(GetMetric(R"(replan_requests_total{method="CreateMap"})"), 1);
  EXPECT_EQ(GetMetric(R"(replan_request_seconds_count{method="Plan"})"), 1);
  EXPECT_EQ(GetMetric(R"(replan_errors_total{code="NOT_FOUND",method="Plan"})"),
            1);
  EXPECT_GT(GetMetric("process_resident_memory_bytes"), 1e6);
  EXPECT_THAT(server_->log(), HasSubstr("serving map"));
}

TEST_F(Maps, FlagsComeFromTheEnvironmentToo) {
  server_ = ServerProcess::Start({}, {"REPLAN_MAX_MAPS=1"}).value();
  Api api(server_->address());
  EXPECT_THAT(api.CreateMap(MakeGraphMap(kShortcut, "a")), Succeeds());
  EXPECT_THAT(api.CreateMap(MakeGraphMap(kShortcut, "b")),
              Fails(Code::kResourceExhausted, "--max-maps"));
  EXPECT_THAT(ServerProcess::Start({}, {"REPLAN_WORKERS=0"}),
              Fails(Code::kUnavailable, "--workers"));
}

TEST_F(Maps, ASecondServerCannotShareAPort) {
  Start();
  EXPECT_THAT(ServerProcess::Start({"--listen=" + server_->address()}),
              Fails(Code::kUnavailable, "cannot listen"));
  EXPECT_THAT(ServerProcess::Start({"--http=" + server_->http_address()}),
              Fails(Code::kUnavailable, "cannot listen"));
}

}  // namespace
}  // namespace replan::server_test
