#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/formats/gzip.h"
#include "core/formats/inspect.h"
#include "core/formats/lines.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::vector<MapFile>> ListTextSamples() {
  using namespace samples;  // NOLINT(google-build-using-namespace)
  return {{{"a", kMovingAi}},
          {{"a", kRosYaml}, {"yard.pgm", kAsciiPgm}},
          {{"a", kLif}},
          {{"a", kGeoJson}},
          {{"a", kOpenTcs}},
          {{"a", kRmf}},
          {{"a", kDimacsGraph}, {"b", kDimacsCoordinates}},
          {{"a", kCsv}}};
}

TEST(Import, LineEndsMarksBlankLinesAndPackingChangeNothing) {
  for (std::vector<MapFile> files : ListTextSamples()) {
    const ImportedMap clean = ImportOrThrow(files);
    const std::string text = files[0].content;
    for (const std::string& variant :
         {absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
          absl::StrReplaceAll(text, {{"\n", "\r"}}),
          absl::StrReplaceAll(text, {{"\n", "  \n\n"}}), "\xEF\xBB\xBF" + text,
          "\n" + text, text.substr(0, text.size() - 1), samples::Gzip(text)}) {
      SCOPED_TRACE(variant);
      files[0].content = variant;
      EXPECT_EQ(FormatMapLines(ImportOrThrow(files)), FormatMapLines(clean));
      EXPECT_EQ(ImportOrThrow(files).format, clean.format);
    }
  }
}

TEST(Import, KeysMayBeInAnyLetterCase) {
  for (std::vector<MapFile> files : ListTextSamples()) {
    std::vector<std::string> expected = FormatMapLines(ImportOrThrow(files));
    absl::AsciiStrToLower(&files[0].content);
    for (std::string& line : expected) absl::AsciiStrToLower(&line);
    EXPECT_EQ(FormatMapLines(ImportOrThrow(files)), expected);
  }
}

TEST(Import, EveryTruncationGivesAMapOrAPrintableError) {
  for (std::vector<MapFile> files : ListTextSamples()) {
    for (std::string& text = files[0].content; !text.empty(); text.pop_back()) {
      const std::string message = GetErrorMessage(files);
      EXPECT_EQ(MakePrintable(message, SIZE_MAX), message);
    }
  }
}

TEST(Lines, ReadsNumbersOfEveryLengthAtEveryOffset) {
  for (const char* word :
       {"0", "7", "-7", "+7", "-", "007", "1234567", "-98765432", "123456789",
        "4294967296", "12.5", "1e3", "12x", "1:", "1/", "1\xB1", "12345678x"}) {
    for (const char* after : {"", "\n9", "\t\r\n123456789"}) {
      const std::string text = absl::StrCat("5 ", word, after);
      const auto expect = [&](auto number) {
        Lines lines(text);
        ASSERT_TRUE(lines.Next());
        int first = 0;
        const bool read = lines.Read("", first, number).ok();
        EXPECT_EQ(read ? std::optional(number) : std::nullopt,
                  ParseNumber<decltype(number)>(word))
            << text;
      };
      expect(0U);
      expect(0.0);
    }
  }
}

TEST(Import, NamesTheUnsupportedFormat) {
  EXPECT_EQ(GetErrorMessage({}), "no map file was given");
  EXPECT_EQ(GetErrorMessage({{"a", " \n"}}), "a: the file is empty");
  EXPECT_THAT(GetErrorMessage({{"a", "hello"}}), HasSubstr("not recognised"));
  EXPECT_THAT(GetErrorMessage({{"a", "{}"}}), HasSubstr("none of the keys"));
  EXPECT_THAT(GetErrorMessage({{"a", "<svg/>"}}),
              HasSubstr("root element is \"svg\""));
  EXPECT_THAT(GetErrorMessage({{"a.csv", "\xFF\xFEx"}}), HasSubstr("UTF-16"));
  EXPECT_THAT(GetErrorMessage({{"a", samples::kLif}, {"b", samples::kCsv}}),
              HasSubstr("two maps"));
}

TEST(Import, LimitsNesting) {
  std::string tags;
  for (int i = 0; i < 100'000; ++i) tags += "<a>";
  for (int i = 0; i < 100'000; ++i) tags += "</a>";
  const std::string lists(100'000, '[');
  for (const std::string& text :
       {"{\"a\":" + lists, "levels: " + lists, tags}) {
    EXPECT_THAT(GetErrorMessage({{"a", text}}),
                HasSubstr("limit of 64 levels"));
  }
}

TEST(Import, LimitsAliases) {
  std::string yaml = "levels: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppend(&yaml, "k", i, ": &a", i, " [*a", i - 1, ", *a", i - 1,
                    "]\n");
  }
  EXPECT_THAT(GetErrorMessage({{"a", yaml}}),
              HasSubstr("aliases repeat is over the limit"));
  EXPECT_THAT(GetErrorMessage({{"a", "levels: &a [*a]"}}),
              HasSubstr("that holds it"));
}

TEST(Import, LimitsUnpackedSize) {
  const std::string packed = samples::Gzip(std::string(1'000'000, 'x'));
  EXPECT_EQ(Gunzip(packed + packed, 2'000'000).value().size(), 2'000'000);
  EXPECT_EQ(Gunzip(packed + packed, 1'999'999).status(),
            MakeUnpackedLimitError());
}

std::vector<std::string> GetPartNames(
    const std::vector<MapReport::Part>& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const auto& [size, example] : parts) {
    names.push_back(
        absl::StrCat(std::get<NodeRef>(example.place).id, "*", size));
  }
  return names;
}

TEST(Inspect, FindsPartsAndOneWayDeadEnds) {
  const MapReport report =
      InspectMap(*ImportOrThrow({{"a.csv", R"(from,to,cost,locked
      in,A,1
      A,B,1
      B,C,1
      C,A,1
      B,trap,1
      trap,inner,1
      inner,trap,1
      C,through,1
      through,end,1
      end,X,1,yes
      X,Y,1)"}}).map);
  EXPECT_THAT(GetPartNames(report.parts), ElementsAre("in*8", "X*2"));
  EXPECT_THAT(GetPartNames(report.dead_ends),
              ElementsAre("trap*2", "end*1", "Y*1"));
  EXPECT_THAT(GetPartNames(report.unreachable), ElementsAre("in*1", "X*1"));
  EXPECT_EQ(report.locked_edge_count, 1);
  EXPECT_FALSE(report.extent.has_value());
}

TEST(Inspect, JoinsCellsAsTheMovesDo) {
  const std::vector<MapFile> files = {{"a", samples::kRosYaml},
                                      {"yard.pgm", samples::kAsciiPgm}};
  const MapReport report = InspectMap(*ImportOrThrow(files).map);
  EXPECT_EQ(report.parts.size(), 3);
  EXPECT_EQ(report.extent->min, (Point{-1, 2}));
  EXPECT_EQ(report.extent->max, (Point{0.5, 3}));
  const auto cutting = ImportMap(files, Moves::kEightCuttingCorners);
  EXPECT_EQ(InspectMap(*cutting.value().map).parts.at(0).size, 3);
}

}  // namespace
}  // namespace replan
