#include "core/map/graph_builder.h"

#include <cmath>

#include "core/base/text.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(IdTable, FindsNamesBeforeAndAfterTheyStopBeingConsecutive) {
  IdTable table;
  for (int number = 7; number < 100; ++number) {
    ASSERT_TRUE(table.Add(std::to_string(number)));
  }
  for (const char* added : {"07", "", "x"}) {
    for (const char* absent : {"6", "100", "+7", "4294967303", added}) {
      EXPECT_EQ(table.Find(absent), std::nullopt) << absent;
    }
    EXPECT_TRUE(table.Add(added));
    EXPECT_FALSE(table.Add(added));
    EXPECT_FALSE(table.Add("50"));
  }
  for (int i = 0; i < 1000; ++i)
    ASSERT_TRUE(table.Add("n" + std::to_string(i)));
  ASSERT_EQ(table.size(), 1096);
  EXPECT_EQ(table.GetName(0), "7");
  for (uint32_t i = 0; i < table.size(); ++i) {
    EXPECT_EQ(table.Find(table.GetName(i)), i);
  }
}

TEST(Text, IsMadeSafeForMessages) {
  EXPECT_EQ(QuoteText("Tür\x1B\n\xFF"), R"("Tür\x1b\n\xff")");
  EXPECT_EQ(MakePrintable("abcdef", 3), "abc...");
  EXPECT_TRUE(IsUtf8("\U0001F69A"));
  for (const char* bad : {"\xC0\x80", "\xED\xA0\x80", "\xE2\x82", "\x80"}) {
    EXPECT_FALSE(IsUtf8(bad));
  }
}

GraphBuilder MakeTwoNodeBuilder() {
  GraphBuilder builder;
  EXPECT_TRUE(builder.AddNode({"A", Point{0, 0}}).ok());
  EXPECT_TRUE(builder.AddNode({"B", Point{3, 4}}).ok());
  return builder;
}

TEST(GraphBuilder, FillsInCostsAndIdsThatNeverCollide) {
  GraphBuilder builder = MakeTwoNodeBuilder();
  for (const GraphBuilder::Edge& edge : std::vector<GraphBuilder::Edge>{
           {.from = "A", .to = "B"},
           {.from = "A", .to = "B", .length = 6},
           {.id = "A>B", .from = "B", .to = "A", .cost = 0, .length = 6},
           {.from = "B", .to = "A"}}) {
    ASSERT_TRUE(builder.AddEdge(edge).ok());
  }
  EXPECT_THAT(FormatMapLines({std::move(builder).Build().value()}),
              ElementsAre("A>B#2: A > B = 5", "A>B#3: A > B = 6",
                          "A>B: B > A = 0", "B>A: B > A = 5"));
}

TEST(GraphBuilder, ErrorsNameTheInvalidValue) {
  const std::string long_id(257, 'x');
  const std::pair<absl::Status, const char*> refusals[] = {
      {MakeTwoNodeBuilder().AddNode({"A", Point()}),
       "node \"A\": the id is used twice"},
      {MakeTwoNodeBuilder().AddNode({"", Point()}), "the id is empty"},
      {MakeTwoNodeBuilder().AddNode({long_id, Point()}), "limit of 256 bytes"},
      {MakeTwoNodeBuilder().AddNode({"C", Point(), "\xFF"}),
       "level is not UTF-8"},
      {MakeTwoNodeBuilder().AddNode({"C"}), "no coordinates, unlike \"A\""},
      {MakeTwoNodeBuilder().AddNode({"C", Point{NAN, 0}}), "(nan, 0)"},
      {MakeTwoNodeBuilder().AddEdge({"e", "A", "C"}),
       "edge \"e\": there is no node \"C\""},
      {MakeTwoNodeBuilder().AddEdge({"e", "A", "B", -1}), "the cost is -1"},
      {MakeTwoNodeBuilder().AddEdge({"e", "A", "B", INFINITY}),
       "the cost is inf"},
      {MakeTwoNodeBuilder().AddEdge({.from = "A", .to = "B", .delay = NAN}),
       "delay"},
      {MakeTwoNodeBuilder().AddEdge(
           {.from = "A", .to = "B", .rules = {{.speed_limit = -1}}}),
       "speed limit"},
      {MakeTwoNodeBuilder().AddStation("s", {}),
       "station \"s\": it has no nodes"},
      {GraphBuilder().Build().status(), "no nodes"},
      {GraphBuilder::BuildNumbered(1, 2, {}, {{0, 2}}).status(), "no node 3"},
  };
  for (const auto& [status, cause] : refusals) {
    EXPECT_THAT(status.ToString(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace replan
