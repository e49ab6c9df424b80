// Ids under Unicode normalization, and the rules for stored sources.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/map/id_table.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kComposedId[] = "T\u00FCr";
constexpr char kDecomposedId[] = "Tu\u0308r";

ImportedMap LoadVersion1(const std::vector<MapFile>& files) {
  return ImportMap(files, Moves::kEight, ImportRules::kVersion1).value();
}

TEST(NfcIds, EitherFormFindsTheNameAsItWasSpelled) {
  for (const auto& [added, searched] : std::vector<std::array<std::string, 2>>{
           {kComposedId, kDecomposedId},
           {kDecomposedId, kComposedId},
           // The Kelvin sign, two orders of two marks, and Hangul.
           {"\u212A", "K"},
           {"K", "\u212A"},
           {"a\u0323\u0307", "a\u0307\u0323"},
           {"\uD55C", "\u1112\u1161\u11AB"}}) {
    IdTable table;
    ASSERT_TRUE(table.Add("1") && table.Add(added));
    EXPECT_EQ(table.Find(searched), 1) << searched;
    EXPECT_EQ(table.Find(searched, IdEquality::kBytes), std::nullopt);
    EXPECT_FALSE(table.Add(searched));
    EXPECT_EQ(table.GetName(1), added);
    EXPECT_EQ(table.Find("Tur\xFF"), std::nullopt);
  }
}

TEST(NfcIds, LifResolvesNodesAndTypesInEitherForm) {
  std::string text = absl::StrReplaceAll(
      samples::kLif, {{"\"B\"", "\"B\u00E4\""}, {"tug", kComposedId}});
  text = ReplaceText(ReplaceText(text, "B\u00E4", "Ba\u0308"), kComposedId,
                     kDecomposedId);
  EXPECT_NEAR(GetOptimalCost(ImportOrThrow({{"a", text}}), "A", "B\u00E4",
                             {.type = kComposedId}),
              3.1416, 1e-3);
}

TEST(Version1Rules, KeepIdsThatAreEqualUnderNfcApart) {
  const std::vector<MapFile> files = {
      {"a.csv", absl::StrCat("from,to,cost\nA,", kComposedId, ",1\nA,",
                             kDecomposedId, ",2")}};
  EXPECT_EQ(ImportOrThrow(files).map->counts().node_count, 2);
  ImportedMap stored = LoadVersion1(files);
  EXPECT_EQ(stored.map->counts().node_count, 3);
  stored.changes = {{.target = EdgeRef{absl::StrCat("A>", kDecomposedId)}}};
  EXPECT_EQ(GetOptimalCost(stored, "A", kDecomposedId), -1);
  EXPECT_NEAR(GetOptimalCost(stored, "A", kComposedId), 1, 1e-3);
}

TEST(Version1Rules, KeepTheEdgesOfATable) {
  EXPECT_THAT(FormatMapLines(LoadVersion1(
                  {{"a.csv",
                    "id,from,to,cost,reverse_cost,oneway,direction\n"
                    "1,A,B,3,-1,no,reverse\n2,B,A,3,,no"}})),
              ElementsAre("1: A > B = 3", "1:reverse: B > A = 3",
                          "2: B > A = 3", "2:reverse: A > B = 3"));
}

TEST(Version1Rules, AcceptWhatTheCurrentRulesRefuse) {
  const auto make_origin = [](const char* node) {
    return absl::StrCat(
        R"({"layouts": [{"layoutId": "L", "nodes": [{"nodeId": ")", node,
        R"(", "nodePosition": {"x": 0, "y": 0}}]}]})");
  };
  for (const auto& [text, cause] : std::vector<std::array<std::string, 2>>{
           {"link_id,from_node_id,to_node_id,length\n1,A,B,0.1", "GMNS"},
           {"from,to,cost,status\nA,B,1,paved", "\"paved\""},
           {"from,to,cost,speed_limit\nA,B,1,0", "speed_limit is 0"},
           {"from,to,cost,vehicle_types,allowed_uses\nA,B,1", "both mean"},
           {"from,to,cost,from_level\nA,B,1,1\nA,C,1,2", "level \"2\""},
           {absl::StrCat("id,from,to,cost\n", kComposedId, ",A,B,1\n",
                         kDecomposedId, ",B,A,1"),
            "equal under NFC"},
           {ReplaceText(samples::kGeoJson, "{\"id\": 2",
                        "{\"frame\": \"odom\", \"id\": 2"),
            "frame \"odom\""},
           {ReplaceText(samples::kRmf, "door_name", "closed"), "true or false"},
           {ReplaceText(
                samples::kOpenTcs, "locked=\"false\"/>",
                "><pathLayout connectionType=\"BEZIER\">"
                "<controlPoint x=\"1e30\" y=\"0\"/></pathLayout></path>"),
            "not within the limit"},
           {absl::StrCat("{\"origins\": [", make_origin("A"), ",",
                         make_origin("B"), "]}"),
            "two origins"}}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(GetErrorMessage({{"a", text}}), HasSubstr(cause));
    EXPECT_GE(LoadVersion1({{"a", text}}).map->counts().node_count, 2);
  }
}

TEST(Version1Rules, ObeyProhibitionsThatKeepIds) {
  EXPECT_EQ(
      GetOptimalCost(LoadVersion1({{"a.csv", "from,to,cost,access\nA,B,1,no"}}),
                     "A", "B"),
      -1);
}

TEST(MaskNames, OnlyWholeWordsMarkAMask) {
  // The first file has 3 cells in a row, and the second has 1.
  const auto make_files = [](const std::string& first,
                             const std::string& second) {
    return std::vector<MapFile>{
        {first, samples::kRosYaml},
        {second, ReplaceText(samples::kRosYaml, "yard", "other")},
        {"yard.pgm", "P2 3 1 255 255 255 255"},
        {"other.pgm", "P2 1 1 255 255"}};
  };
  for (const char* name : {"speedway.yaml", "housekeeping.yaml",
                           "maskinhall.yaml", "masks/site.yaml"}) {
    EXPECT_THAT(FormatMapLines(ImportOrThrow(make_files(name, "zones.yaml"))),
                ElementsAre("0 0 0"))
        << name;
  }
  for (const char* name :
       {"keep_out.yaml", "SiteKeepout.yaml", "mask2.yaml", "sitemask.yaml"}) {
    EXPECT_THAT(FormatMapLines(ImportOrThrow(make_files(name, "site.yaml"))),
                ElementsAre("0"))
        << name;
  }
  EXPECT_THAT(FormatMapLines(
                  LoadVersion1(make_files("housekeeping.yaml", "zones.yaml"))),
              ElementsAre("0"));
}

}  // namespace
}  // namespace replan
