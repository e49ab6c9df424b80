#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "core/formats/scenario.h"
#include "core/formats/trace.h"
#include "core/planner/planner.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using samples::Bmp;
using samples::kAsciiPgm;
using samples::kRosYaml;
using samples::MakeBytes;
using samples::Png;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

std::vector<MapFile> MakeRosFiles(const std::string& image,
                                  const std::string& yaml = kRosYaml) {
  return {{"yard.yaml", yaml}, {"yard.pgm", image}};
}

std::string MakeRosYaml(const std::string& resolution,
                        const std::string& origin) {
  return ReplaceText(ReplaceText(kRosYaml, "0.5", resolution), "-1.0, 2.0, 0.0",
                     origin);
}

std::string MakeBlankPgm(int width, int height) {
  return "P5 " + std::to_string(width) + " " + std::to_string(height) +
         " 255\n" + std::string(width * height, '\xFE');
}

Trip MakeCellTrip(Cell from, Cell to) {
  return {.position = Location{from}, .goals = {Location{to}}};
}

TEST(MovingAi, ReadsTerrainFromTheTopRowAndClosesWater) {
  EXPECT_THAT(FormatMapLines(ImportOrThrow({{"yard", samples::kMovingAi}})),
              ElementsAre("1 0 1 0", "1 1 0 1"));
  const ImportedMap wet =
      ImportOrThrow({{"yard", ReplaceText(samples::kMovingAi, "SE", "WW")}});
  EXPECT_EQ(FormatMapLines(wet)[1], "0 0 0 1");
  EXPECT_THAT(JoinNotes(wet), HasSubstr("2 cells of water"));
}

TEST(MovingAi, NamesTheLineAndCause) {
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"octile", "octile-corner", "line 1: expected \"type octile\""},
           {"SEO.", "SEO", "line 6: the row has 3 cells"},
           {"SEO.", "S?O.", "line 6: column 2: unknown terrain \"?\""},
           {"height 2", "height 3", "the file ends after 2 of 3 rows"},
           {"height 2", "height 1", "line 6: there are more rows"},
           {"height 2", "height 32001", "a grid of 4 x 32001 is over"}}) {
    EXPECT_THAT(
        GetErrorMessage({{"a.map", ReplaceText(samples::kMovingAi, from, to)}}),
        HasSubstr("a.map: " + cause));
  }
}

TEST(Scenario, ReadsBothVersions) {
  const auto problems = ParseScenario({"a", samples::kScenario}).value();
  ASSERT_EQ(problems.size(), 2);
  EXPECT_EQ(problems[1].map, "maps/yard.map");
  EXPECT_EQ(problems[1].height, 2);
  EXPECT_EQ(problems[1].goal, (Cell{0, 1}));
  EXPECT_EQ(problems[1].optimal_length, 1.5);
  EXPECT_EQ(ParseScenario({"a", "0 m 1 2 3 4 5"}).value()[0].start,
            (Cell{1, 2}));
  EXPECT_THAT(
      ParseScenario({"a", "version 1\n0 m 1 2 3 4 5"}).status().ToString(),
      HasSubstr("a: line 2: expected"));
}

TEST(Trace, GroupsLinesIntoUpdates) {
  const Trace trace = ParseTrace({"a", samples::kTrace}).value();
  EXPECT_EQ(trace.map, "yard.map");
  const std::vector<TraceStep>& steps = trace.trips.at(0).steps;
  ASSERT_EQ(steps.size(), 2);
  EXPECT_THAT(steps[0].update.goals, ElementsAre(Location{Cell{3, 1}}));
  EXPECT_EQ(steps[0].cost, std::nullopt);
  EXPECT_EQ(steps[1].update.position, (Location{Cell{0, 1}}));
  EXPECT_THAT(steps[1].update.changes,
              ElementsAre(Change{"", CellRect{1, 0, 2, 1}, Effect::Clear()},
                          Change{"", CellRect{2, 1}, Effect::Factor(2.5)}));
  EXPECT_EQ(steps[1].cost, 4.5);
  EXPECT_THAT(ParseTrace({"a", ReplaceText(samples::kTrace, "plan 4.5", "")})
                  .status()
                  .ToString(),
              HasSubstr("must end with \"plan\""));
}

TEST(Ros, UnmappedSpaceIsNotFloor) {
  const ImportedMap imported =
      ImportOrThrow(MakeRosFiles("P2 3 1 255 254 205 254"));
  EXPECT_THAT(JoinNotes(imported), HasSubstr("grey 205"));
  Trip trip = MakeCellTrip({0, 0}, {2, 0});
  EXPECT_EQ(PlanOn(imported, trip).outcome, Outcome::kNoRoute);
  trip.options = PlanOptions{.vehicle = Vehicle{.allow_unknown = true}};
  EXPECT_EQ(PlanOn(imported, trip).outcome, Outcome::kFound);
}

TEST(Ros, HonoursYaw) {
  const ImportedMap imported = ImportOrThrow(MakeRosFiles(
      MakeBlankPgm(3, 1), MakeRosYaml("1", "0, 0, 1.5707963267948966")));
  const Point end =
      PlanOn(imported, MakeCellTrip({0, 0}, {2, 0})).points.back();
  EXPECT_NEAR(end.x, -0.5, 1e-9);
  EXPECT_NEAR(end.y, 2.5, 1e-9);
}

TEST(Ros, EveryCellRoundTripsThroughItsCentre) {
  const ImportedMap imported = ImportOrThrow(
      MakeRosFiles(MakeBlankPgm(9, 9), MakeRosYaml("0.05", "-1, -1, 0")));
  for (int i = 0; i < 81; ++i) {
    const Cell cell{i % 9, i / 9};
    const Point centre =
        PlanOn(imported, MakeCellTrip({4, 4}, cell)).points.back();
    EXPECT_NEAR(centre.x, -0.975 + 0.05 * cell.x, 1e-9);
    EXPECT_NEAR(centre.y, -0.975 + 0.05 * cell.y, 1e-9);
    const Trip back{.position = Location{centre}, .goals = {Location{Cell()}}};
    EXPECT_EQ(PlanOn(imported, back).cells.front(), cell);
  }
  const auto outside =
      Planner::Create(std::make_shared<LiveMap>(imported.map),
                      {.position = Location{Point{-1.01, -0.975}},
                       .goals = {Location{Cell()}}});
  EXPECT_THAT(outside.status().ToString(), HasSubstr("off the map"));
}

TEST(Ros, FollowsEachMode) {
  const auto cells = [](const std::string& settings) {
    return FormatMapLines(ImportOrThrow(
        MakeRosFiles("P2 6 1 255 0 51 100 204 205 255",
                     "image: yard.pgm\nresolution: 1\norigin: [0, 0, nan]\n"
                     "free_thresh: 0.2\noccupied_thresh: 0.8\n" +
                         settings)))[0];
  };
  EXPECT_EQ(cells("negate: 0"), "100 100 255 0 255 0");
  EXPECT_EQ(cells("negate: true"), "0 0 255 100 100 100");
  EXPECT_EQ(cells("negate: 0\nmode: Scale"), "100 100 68 0 0 0");
  EXPECT_EQ(cells("negate: 1\nmode: raw"), "0 51 100 255 255 255");
}

TEST(Ros, EveryKindOfImageGivesTheSameCells) {
  // White, black, white above black, white, white.
  const std::string w3 = "\xFF\xFF\xFF";
  const std::string b3(3, '\0');
  const std::string z(1, '\0');
  const std::string grey = MakeBytes({0, 255, 0, 255, 0, 0, 255, 255});
  const std::string bits = MakeBytes({0, 0xA0, 0, 0x60});
  const std::string top = w3 + b3 + w3;
  const std::string bottom = b3 + w3 + w3;
  const std::vector<std::string> images = {
      "P1 3 2 0 1 0 1 0 0",
      "P2\r\n3 # columns\r\n2\r\n# white:\r\n100\r\n100 0 100 0 100 100",
      "P5\n# saved\n3 2\n255\n" + MakeBytes({255, 0, 255, 0, 255, 255}),
      "P5 3 2 65535\n" +
          MakeBytes({255, 0, 0, 255, 255, 0, 0, 255, 255, 0, 255, 0}),
      "P6 3 2 255\n" + top + bottom,
      Png{.width = 3, .height = 2, .rows = grey}.Encode(),
      Png{.width = 3, .height = 2, .depth = 1, .rows = bits}.Encode(),
      Png{.width = 3,
          .height = 2,
          .depth = 1,
          .colour_type = 3,
          .rows = bits,
          .palette = b3 + w3}
          .Encode(),
      Png{.width = 3,
          .height = 2,
          .depth = 8,
          .colour_type = 2,
          .rows = z + top + z + bottom}
          .Encode(),
      Png{.width = 3,
          .height = 2,
          .depth = 16,
          .rows = MakeBytes({0, 255, 0, 0, 255, 255, 0,  //
                             0, 0, 255, 255, 0, 255, 0})}
          .Encode(),
      Png{.width = 3,
          .height = 2,
          .interlaced = true,
          .rows = MakeBytes({0, 255, 0, 255, 0, 0, 0, 0, 255, 255})}
          .Encode(),
      Bmp{3, 2, 24, bottom + b3 + top + b3}.Encode(),
      Bmp{3, -2, 8, MakeBytes({1, 0, 1, 0, 9, 1, 1, 0}), b3 + z + w3 + z}
          .Encode(),
      samples::Gzip("P1 3 2 0 1 0 1 0 0"),
  };
  for (size_t i = 0; i < images.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_THAT(FormatMapLines(ImportOrThrow(MakeRosFiles(images[i]))),
                ElementsAre("100 0 0", "0 100 0"));
    const std::string& image = images[i];
    const size_t cut = image.starts_with("\x89PNG") ? 24 : 4;
    EXPECT_THAT(
        GetErrorMessage(MakeRosFiles(image.substr(0, image.size() - cut))),
        HasSubstr("yard.pgm: bad "));
  }
}

TEST(Ros, TransparentCellsAreUnknownAndColourIsWeighed) {
  const auto cells = [](const Png& png) {
    return FormatMapLines(ImportOrThrow(MakeRosFiles(png.Encode())))[0];
  };
  EXPECT_EQ(cells({.width = 2,
                   .height = 1,
                   .depth = 8,
                   .colour_type = 4,
                   .rows = MakeBytes({0, 255, 255, 255, 254})}),
            "0 255");
  EXPECT_EQ(cells({.width = 2,
                   .height = 1,
                   .rows = MakeBytes({0, 255, 250}),
                   .transparency = MakeBytes({0, 250})}),
            "0 255");
  EXPECT_EQ(cells({.width = 2,
                   .height = 1,
                   .depth = 8,
                   .colour_type = 6,
                   .rows = MakeBytes({0, 255, 255, 0, 255, 0, 60, 255, 255})}),
            "0 100");
}

TEST(Ros, RefusesHugeImagesByTheirHeaders) {
  for (const std::string& image :
       {std::string("P5 30000 30000 255\n"),
        Png{.width = 30000, .height = 30000, .rows = "x"}.Encode(),
        Bmp{30000, 30000}.Encode()}) {
    EXPECT_THAT(GetErrorMessage(MakeRosFiles(image)),
                HasSubstr("30000 x 30000 is over"));
  }
}

TEST(Ros, NamesTheKeyAndCause) {
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"negate: 0", "", "negate: is missing"},
           {"0.65", "65", "occupied_thresh: must be from 0 to 1"},
           {"0.5", "0,5", "resolution: must be a number, but is \"0,5\""},
           {", 0.0]", "]", "origin: must be [x, y, yaw]"},
           {"negate", "mode: grey\nnegate", "mode: must be trinary"},
           {"negate", "resolution: 1\nnegate", "resolution: is given twice"}}) {
    EXPECT_THAT(GetErrorMessage(
                    MakeRosFiles(kAsciiPgm, ReplaceText(kRosYaml, from, to))),
                HasSubstr("yard.yaml: " + cause));
  }
  EXPECT_THAT(GetErrorMessage({{"a.pgm", kAsciiPgm}}),
              HasSubstr("needs the ROS YAML"));
}

class RosOnDisk : public testing::Test {
 protected:
  RosOnDisk() { std::filesystem::create_directories(directory_ / "zones"); }
  ~RosOnDisk() override { std::filesystem::remove_all(directory_); }

  std::filesystem::path Write(const std::string& name,
                              const std::string& text) {
    std::ofstream(directory_ / name) << text;
    return directory_ / name;
  }

 private:
  const std::filesystem::path directory_ =
      testing::TempDir() + "replan-ros-" + std::to_string(getpid());
};

TEST_F(RosOnDisk, FindsTheImageBehindAStalePath) {
  Write("Yard.PGM", kAsciiPgm);
  for (const char* stale : {"/old/yard.pgm", "C:\\maps\\yard.pgm"}) {
    const std::vector paths = {
        Write("a.yaml", ReplaceText(kRosYaml, "yard.pgm", stale))};
    EXPECT_THAT(FormatMapLines(ImportOrThrow(ReadMapFiles(paths).value())),
                ElementsAre("100 0 255", "0 255 0"));
  }
}

TEST_F(RosOnDisk, KeepsImagesOfOneNameApart) {
  Write("yard.pgm", MakeBlankPgm(2, 1));
  Write("zones/yard.pgm", "P2 2 1 255 255 0");
  const std::vector paths = {Write("a.yaml", kRosYaml),
                             Write("zones/a.yaml", kRosYaml)};
  const ImportedMap imported = ImportOrThrow(ReadMapFiles(paths).value());
  EXPECT_THAT(FormatMapLines(imported), ElementsAre("0 0"));
  EXPECT_EQ(imported.changes.size(), 1);
}

TEST_F(RosOnDisk, ReadsOnlyImagesAndOnlyWhenAskedTo) {
  const std::string image = Write("yard.pgm", kAsciiPgm);
  EXPECT_THAT(
      GetErrorMessage({{"a.yaml", ReplaceText(kRosYaml, "yard.pgm", image)}}),
      EndsWith("is not among the files"));
  Write("diary", "Dear diary");
  const std::vector paths = {
      Write("a.yaml", ReplaceText(kRosYaml, "yard.pgm", "diary"))};
  EXPECT_THAT(ReadMapFiles(paths).status().ToString(), HasSubstr("is not PGM"));
}

std::vector<MapFile> AddMask(std::vector<MapFile> files,
                             const std::string& yaml,
                             const std::string& image) {
  files.insert(files.begin(),
               {"keepout.yaml", ReplaceText(yaml, "yard", "zones")});
  files.push_back({"zones.pgm", image});
  return files;
}

TEST(Keepout, BecomesRectanglesInALayer) {
  const ImportedMap imported =
      ImportOrThrow(AddMask(MakeRosFiles(MakeBlankPgm(3, 2)), kRosYaml,
                            "P2 4 2 255  205 0 0 0  255 0 0 0"));
  EXPECT_THAT(FormatMapLines(imported), ElementsAre("0 0 0", "0 0 0"));
  EXPECT_THAT(
      imported.changes,
      ElementsAre(Change{"keepout", CellRect{1, 0, 3, 2}, Effect::Blocked()}));
  // The rectangle reaches off the map, and closes the part that is on it.
  EXPECT_EQ(PlanOn(imported, MakeCellTrip({0, 0}, {2, 1})).outcome,
            Outcome::kGoalBlocked);
}

TEST(Keepout, ASpeedMaskIsNeverTakenForTheMap) {
  std::vector<MapFile> files = MakeRosFiles(MakeBlankPgm(3, 2));
  files.insert(files.begin(), {"speed.yaml", kRosYaml});
  EXPECT_THAT(GetErrorMessage(files),
              HasSubstr("speed.yaml: speed masks are not"));
}

TEST(Ros, RefusesAPamImageUnread) {
  EXPECT_THAT(
      GetErrorMessage(MakeRosFiles("P7\n# note\nWIDTH 2\nHEIGJT 2\nENDHDR\n")),
      HasSubstr("not PGM, PNG or BMP"));
}

TEST(Keepout, InAnotherFrameBlocksJustTheCellsThatItOverlaps) {
  // Rotated by 180 degrees, its cell spans x from 1 to 2.5 and y from -0.5 to
  // 1.
  const ImportedMap imported = ImportOrThrow(
      AddMask(MakeRosFiles(MakeBlankPgm(4, 2), MakeRosYaml("1", "0, 0, 0")),
              MakeRosYaml("1.5", "2.5, 1, 3.14159265"), "P2 1 1 255 0"));
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(PlanOn(imported, MakeCellTrip({0, 1}, {i % 4, i / 4})).outcome,
              i == 1 || i == 2 ? Outcome::kGoalBlocked : Outcome::kFound)
        << i;
  }
}

TEST(Keepout, ClosesOrWeighsTheEdgesOfAGraph) {
  const std::vector<MapFile> graph = {{"a.gr", samples::kDimacsGraph},
                                      {"a.co", samples::kDimacsCoordinates}};
  const std::string yaml = MakeRosYaml("1", "1, 1.5, 0") + "mode: scale";
  const ImportedMap closed =
      ImportOrThrow(AddMask(graph, yaml, "P2 2 1 255 0 140"));
  EXPECT_EQ(GetOptimalCost(closed, "1", "2"), -1);
  EXPECT_NEAR(GetOptimalCost(closed, "3", "1"), 7, 1e-3);
  EXPECT_NEAR(
      GetOptimalCost(ImportOrThrow(AddMask(graph, yaml, "P2 1 1 255 140")), "1",
                     "2"),
      5 * (1 + 127.0 / 252), 1e-3);
  EXPECT_THAT(GetErrorMessage(AddMask({{"a", samples::kLif}}, yaml, kAsciiPgm)),
              HasSubstr("several levels"));
}

}  // namespace
}  // namespace replan
