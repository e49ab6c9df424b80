#include "core/formats/trace.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "core/formats/lines.h"

namespace replan {
namespace {

class TraceReader {
 public:
  explicit TraceReader(std::string_view text) : lines_(text) {}

  absl::StatusOr<Trace> Read() && {
    while (lines_.Next()) REPLAN_RETURN_IF_ERROR(ReadLine());
    if (trace_.map.empty())
      return InvalidArgument("the line \"map NAME\" is missing");
    if (trace_.trips.empty()) {
      return InvalidArgument("the file contains no trips");
    }
    REPLAN_RETURN_IF_ERROR(CheckPlanned());
    return std::move(trace_);
  }

 private:
  absl::Status ReadLine() {
    const std::string word = absl::AsciiStrToLower(ToAbsl(lines_.ReadWord()));
    if (word.starts_with('#')) return absl::OkStatus();
    if (word == "map") {
      if (!trace_.map.empty()) return lines_.Error("a trace has only one map");
      trace_.map = lines_.rest();
      return absl::OkStatus();
    }
    if (word == "trip") return ReadTrip();
    if (word != "at" && word != "cells" && word != "plan") {
      return lines_.Error("expected map, trip, at, cells or plan, but found ",
                          QuoteText(word));
    }
    if (trace_.trips.empty()) return lines_.Error("a trip must come first");
    if (word == "cells") return ReadCells();
    if (word == "plan") return ReadPlan();
    Cell cell;
    REPLAN_RETURN_IF_ERROR(lines_.Read("at X Y", cell.x, cell.y));
    update_.position = Location{cell};
    return absl::OkStatus();
  }

  absl::Status ReadTrip() {
    REPLAN_RETURN_IF_ERROR(CheckPlanned());
    Cell start;
    Cell goal;
    REPLAN_RETURN_IF_ERROR(
        lines_.Read("trip SX SY GX GY", start.x, start.y, goal.x, goal.y));
    trace_.trips.emplace_back();
    update_ = {.position = Location{start}, .goals = {Location{goal}}};
    return absl::OkStatus();
  }

  absl::Status ReadCells() {
    const auto x = ParseNumber<int32_t>(lines_.ReadWord());
    const auto y = ParseNumber<int32_t>(lines_.ReadWord());
    const auto width = ParseNumber<uint32_t>(lines_.ReadWord());
    const auto height = ParseNumber<uint32_t>(lines_.ReadWord());
    const bool blocked = EqualsIgnoringCase(lines_.rest(), "blocked");
    const double factor = ParseNumber<double>(lines_.rest()).value_or(0);
    if (!x || !y || !width || !height || (!blocked && factor <= 0)) {
      return lines_.MakeFormatError("cells X Y WIDTH HEIGHT blocked|FACTOR");
    }
    Effect effect = Effect::Blocked();
    if (!blocked)
      effect = factor == 1 ? Effect::Clear() : Effect::Factor(factor);
    update_.changes.push_back(
        {.target = CellRect{*x, *y, *width, *height}, .effect = effect});
    return absl::OkStatus();
  }

  absl::Status ReadPlan() {
    std::optional<double> cost;
    if (!EqualsIgnoringCase(lines_.rest(), "none")) {
      REPLAN_RETURN_IF_ERROR(lines_.Read("plan COST|none", cost.emplace()));
    }
    trace_.trips.back().steps.push_back({std::exchange(update_, {}), cost});
    return absl::OkStatus();
  }

  absl::Status CheckPlanned() const {
    if (!update_.position && update_.changes.empty()) return absl::OkStatus();
    return lines_.Error("a trip must end with \"plan\"");
  }

  Lines lines_;
  Trace trace_;
  // The lines since the last "plan".
  Trip update_;
};

}  // namespace

absl::StatusOr<Trace> ParseTrace(const MapFile& file) {
  absl::StatusOr<Trace> trace = TraceReader(file.content).Read();
  REPLAN_RETURN_IF_ERROR(
      AddErrorContext(trace.status(), MakePrintable(file.name)));
  return trace;
}

}  // namespace replan
