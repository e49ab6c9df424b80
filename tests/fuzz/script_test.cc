#include "tests/fuzz/script.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_split.h"
#include "server/base/log.h"

namespace replan::fuzz {
namespace {

class Scripts : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { server::StartLog("warn"); }
};

TEST_F(Scripts, TheSeedsAreAcceptedWhole) {
  size_t compared = 0;
  for (const std::string& seed : ListSeedScripts()) {
    SCOPED_TRACE(seed);
    const Script script = ParseScript(seed);
    const std::vector<std::string> lines =
        absl::StrSplit(seed, '\n', absl::SkipEmpty());
    EXPECT_EQ(script.size(), lines.size());
    const ScriptResult script_result = PlayScript(script);
    EXPECT_EQ(script_result.check_status, absl::OkStatus());
    // The player does not wait for a stream's answers, so a deletion may
    // overtake an update that was accepted.
    EXPECT_THAT(script_result.rejections,
                ::testing::Each(::testing::HasSubstr(" was deleted")));
    compared += script_result.routes_compared;
  }
  EXPECT_GT(compared, ListSeedScripts().size());
}

TEST_F(Scripts, MutantsOfTheSeedsViolateNoGuarantee) {
  unsigned mutation = 0;
  for (const std::string& seed : ListSeedScripts()) {
    Script script = ParseScript(seed);
    for (int generation = 0; generation < 4; ++generation) {
      MutateScript(script, ++mutation);
      ASSERT_EQ(PlayScript(script).check_status, absl::OkStatus())
          << PrintScript(script);
    }
  }
}

}  // namespace
}  // namespace replan::fuzz
