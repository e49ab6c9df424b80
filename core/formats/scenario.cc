#include "core/formats/scenario.h"

#include "core/formats/lines.h"

namespace replan {
namespace {

absl::StatusOr<ScenarioProblem> ReadScenarioProblem(Lines& lines, bool sized) {
  const char* const form = sized ? "BUCKET MAP WIDTH HEIGHT SX SY GX GY LENGTH"
                                 : "BUCKET MAP SX SY GX GY LENGTH";
  const std::optional<uint32_t> bucket =
      ParseNumber<uint32_t>(lines.ReadWord());
  if (!bucket) return lines.MakeFormatError(form);
  ScenarioProblem problem{.bucket = *bucket,
                          .map = std::string(lines.ReadWord())};
  if (sized) {
    problem.width = ParseNumber<uint32_t>(lines.ReadWord()).value_or(0);
    problem.height = ParseNumber<uint32_t>(lines.ReadWord()).value_or(0);
    if (problem.width == 0 || problem.height == 0)
      return lines.MakeFormatError(form);
  }
  REPLAN_RETURN_IF_ERROR(lines.Read(form, problem.start.x, problem.start.y,
                                    problem.goal.x, problem.goal.y,
                                    problem.optimal_length));
  return problem;
}

absl::StatusOr<std::vector<ScenarioProblem>> ReadScenario(Lines lines) {
  Lines after_version = lines;
  const bool sized = after_version.Next() &&
                     EqualsIgnoringCase(after_version.ReadWord(), "version");
  if (sized) {
    lines = after_version;
    if (ParseNumber<double>(lines.rest()) != 1) {
      return lines.MakeFormatError("version 1");
    }
  }
  std::vector<ScenarioProblem> problems;
  while (lines.Next()) {
    REPLAN_ASSIGN_OR_RETURN(problems.emplace_back(),
                            ReadScenarioProblem(lines, sized));
  }
  if (problems.empty()) return InvalidArgument("the file contains no problems");
  return problems;
}

}  // namespace

absl::StatusOr<std::vector<ScenarioProblem>> ParseScenario(
    const MapFile& file) {
  auto problems = ReadScenario(Lines(file.content));
  REPLAN_RETURN_IF_ERROR(
      AddErrorContext(problems.status(), MakePrintable(file.name)));
  return problems;
}

}  // namespace replan
