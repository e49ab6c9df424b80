#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/formats/csv_layout.h"
#include "core/formats/csv_pairing.h"
#include "core/formats/csv_row.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"
#include "core/formats/table.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// Equal for ids that are probably different spellings of one id.
std::string GetSimilarityKey(std::string_view id) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(
      absl::StripSuffix(ToAbsl(id), "."), {{" ", ""}, {"\u00A0", ""}}));
}

class CsvReader {
 public:
  CsvReader(const CsvLayout& layout, ImportRules rules, Notes& notes)
      : layout_(layout),
        rules_(rules),
        numbers_(layout.separator),
        notes_(notes),
        builder_(GetIdEquality(rules)) {}

  MapOrError Read(std::string_view text) && {
    REPLAN_RETURN_IF_ERROR(ForEachEdge(text, &CsvReader::ScanRow));
    pair_states_ = std::move(pairing_).PairRows(row_index_);
    REPLAN_RETURN_IF_ERROR(ForEachEdge(text, &CsvReader::ReadRow));
    return std::move(builder_).Build();
  }

 private:
  using Column = CsvLayout::Column;
  using enum CsvLayout::Column;
  using PairState = TwoWayRowPairing::State;
  using Travel = CsvRow::Travel;

  absl::Status ForEachEdge(std::string_view text,
                           absl::Status (CsvReader::*visit)(const CsvRow&)) {
    row_index_ = 0;
    return ForEachRow(text, layout_.separator, [&](auto cells) {
      if (row_index_ >= layout_.rows_to_skip) {
        if (cells.size() > layout_.width) {
          return InvalidArgument(
              "it has ", cells.size(), " cells, but the table has ",
              layout_.width,
              " columns; a cell that holds the separator needs quotes");
        }
        REPLAN_RETURN_IF_ERROR(
            (this->*visit)(CsvRow(cells, layout_, numbers_)));
      }
      ++row_index_;
      return absl::OkStatus();
    });
  }

  // The first pass: collects what the meaning of other rows depends on.
  absl::Status ScanRow(const CsvRow& row) {
    if (!row.GetTotalLabel().empty()) return absl::OkStatus();
    for (int column = kCost; column < kColumnCount; ++column) {
      if (!layout_.positions[column]) continue;
      numbers_.ObserveNumber(row.GetNumberText(static_cast<Column>(column)));
    }
    if (rules_ == ImportRules::kVersion1) return absl::OkStatus();
    REPLAN_ASSIGN_OR_RETURN(const Travel travel, row.ReadTravel());
    if (travel != Travel::kBoth || !row.GetText(kReverseCost).empty()) {
      return absl::OkStatus();
    }
    // The second pass reports a length that is not a number.
    const double length = numbers_.Estimate(row.GetNumberText(kLength));
    REPLAN_ASSIGN_OR_RETURN(const bool locked, IsLocked(row));
    pairing_.AddRow({row_index_, row.GetText(kFrom), row.GetText(kTo),
                     row.GetText(kVehicleTypes), length, locked});
    return absl::OkStatus();
  }

  absl::Status ReadRow(const CsvRow& row) {
    if (const std::string_view label = row.GetTotalLabel(); !label.empty()) {
      notes_.Count("rows of totals are ignored", label);
      return absl::OkStatus();
    }
    if (row_index_ + 1 == pair_states_.size() && row.GetText(kFrom).empty() &&
        row.GetText(kTo).empty() && row.GetText(kId).empty()) {
      notes_.Add("the last row names no node, and is ignored as totals");
      return absl::OkStatus();
    }
    REPLAN_RETURN_IF_ERROR(ReadNode(row, kFrom, kFromX, kFromY, kFromLevel));
    REPLAN_RETURN_IF_ERROR(ReadNode(row, kTo, kToX, kToY, kToLevel));
    GraphBuilder::Edge edge{row.GetText(kId), row.GetText(kFrom),
                            row.GetText(kTo)};
    REPLAN_ASSIGN_OR_RETURN(edge.cost, row.ReadNumber(kCost));
    if (!edge.cost && layout_.positions[kCost]) {
      notes_.Count("an empty cost is taken as the length on edges from",
                   edge.from);
    }
    REPLAN_ASSIGN_OR_RETURN(edge.length, row.ReadNumber(kLength));
    REPLAN_ASSIGN_OR_RETURN(const auto delay, row.ReadNumber(kDelay));
    edge.delay = delay.value_or(0);
    REPLAN_ASSIGN_OR_RETURN(edge.locked, IsLocked(row));
    edge.locked |= pair_states_[row_index_] == PairState::kPairedAndLocked;
    REPLAN_RETURN_IF_ERROR(ReadRules(row, edge));
    if (edge.locked) {
      notes_.Count("edges are locked until a change opens them, from",
                   edge.from);
    }
    return AddDirections(row, std::move(edge));
  }

  absl::StatusOr<bool> IsLocked(const CsvRow& row) {
    REPLAN_ASSIGN_OR_RETURN(bool locked, row.ReadFlag(kLocked));
    for (const CsvLayout::AccessColumn& column : layout_.access_columns) {
      const absl::StatusOr<bool> closed = row.IsClosedBy(column);
      REPLAN_RETURN_IF_ERROR(EnforceCheck(closed.status(), rules_, notes_));
      locked |= closed.value_or(false);
    }
    return locked;
  }

  absl::Status ReadRules(const CsvRow& row, GraphBuilder::Edge& edge) {
    // Metres per second; 108 km/h.
    constexpr double kMaxPlausibleSpeed = 30;
    REPLAN_ASSIGN_OR_RETURN(const auto speed_limit, row.ReadSpeedLimit());
    if (speed_limit == 0) {
      REPLAN_RETURN_IF_ERROR(EnforceCheck(
          InvalidArgument(
              "speed_limit is 0; leave it empty for no limit, or lock the "
              "edge with the column \"locked\""),
          rules_, notes_));
    }
    if (speed_limit >= kMaxPlausibleSpeed && !layout_.scales[kSpeedLimit] &&
        row.GetNumberText(kSpeedLimit) == row.GetText(kSpeedLimit)) {
      notes_.Count(
          "speed limits of 30 or more are read as m/s, unless the header has a "
          "unit such as \"(km/h)\", on edges from",
          edge.from);
    }
    REPLAN_ASSIGN_OR_RETURN(const auto types,
                            SplitCsvList(row.GetText(kVehicleTypes)));
    for (const std::string_view type : types) {
      GraphBuilder::Rule& rule = edge.rules.emplace_back();
      const bool has_keywords = rules_ == ImportRules::kCurrent;
      if (has_keywords && EqualsIgnoringCase(type, "none")) {
        rule.loaded = rule.unloaded = false;
      } else if (!has_keywords || !EqualsIgnoringCase(type, "all")) {
        rule.type = type;
      }
    }
    if (speed_limit && edge.rules.empty()) edge.rules.emplace_back();
    for (auto& rule : edge.rules) rule.speed_limit = speed_limit.value_or(0);
    return absl::OkStatus();
  }

  // Adds `edge`, its reverse, both or neither.
  absl::Status AddDirections(const CsvRow& row, GraphBuilder::Edge edge) {
    REPLAN_ASSIGN_OR_RETURN(const Travel travel, row.ReadTravel());
    REPLAN_ASSIGN_OR_RETURN(const auto reverse_cost,
                            row.ReadNumber(kReverseCost));
    bool has_forward = travel != Travel::kReverse;
    bool has_reverse = travel == Travel::kBoth || travel == Travel::kReverse ||
                       (travel == Travel::kUnstated && reverse_cost);
    // As in pgRouting, a negative cost means that the direction does not exist.
    if (layout_.positions[kReverseCost] && edge.cost.value_or(0) < 0) {
      has_forward = false;
    }
    if (reverse_cost.value_or(0) < 0) has_reverse = false;
    if (pair_states_[row_index_] != PairState::kUnpaired) {
      notes_.Count(
          "two-way lanes that are listed in both directions have one edge for "
          "each row, from",
          edge.from);
      has_reverse = false;
    }
    if (!has_forward && !has_reverse) {
      notes_.Count("rows that allow neither direction are left out, from",
                   edge.from);
      return absl::OkStatus();
    }
    if (!has_reverse) return builder_.AddEdge(std::move(edge));
    std::string id(edge.id);
    if (has_forward) {
      REPLAN_RETURN_IF_ERROR(builder_.AddEdge(edge));
      if (!id.empty()) id += kReverseSuffix;
    }
    edge.id = id;
    std::swap(edge.from, edge.to);
    if (reverse_cost) edge.cost = reverse_cost;
    return builder_.AddEdge(std::move(edge));
  }

  absl::Status ReadNode(const CsvRow& row, Column id_column, Column x_column,
                        Column y_column, Column level_column) {
    const std::string_view id = row.GetText(id_column);
    if (id.empty())
      return InvalidArgument(CsvLayout::GetColumnName(id_column), " is empty");
    REPLAN_ASSIGN_OR_RETURN(const auto x, row.ReadNumber(x_column));
    REPLAN_ASSIGN_OR_RETURN(const auto y, row.ReadNumber(y_column));
    if (x.has_value() != y.has_value()) {
      return InvalidArgument("node ", QuoteText(id), " needs both x and y");
    }
    std::optional<Point> point;
    if (x) point = Point{*x, *y};
    const std::string_view level = row.GetText(level_column);
    if (const std::optional<uint32_t> index = builder_.FindNode(id)) {
      return CheckRepeatedNode(*index, {id, point, level});
    }
    if (std::any_of(id.begin(), id.end(), absl::ascii_iscntrl)) {
      return InvalidArgument(
          QuoteText(id),
          " has a line end or control character; check its quotes");
    }
    if (!IsUtf8(id)) {
      return InvalidArgument(QuoteText(id),
                             " is not UTF-8; save the file as CSV UTF-8");
    }
    if (!similarity_keys_.insert(GetSimilarityKey(id)).second) {
      notes_.Count(
          "ids that differ only in letter case, spaces or a full stop are "
          "different nodes",
          id);
    }
    return builder_.AddNode({id, point, level});
  }

  absl::Status CheckRepeatedNode(uint32_t index,
                                 const GraphBuilder::Node& node) {
    if (node.point) {
      const absl::StatusOr<Point> earlier = builder_.GetNodePoint(node.id);
      if (!earlier.ok() || *earlier != *node.point) {
        return InvalidArgument("node ", QuoteText(node.id),
                               " is not where an earlier row has it");
      }
    }
    if (node.level.empty() || builder_.IsOnLevel(index, node.level)) {
      return absl::OkStatus();
    }
    return EnforceCheck(
        InvalidArgument(
            "node ", QuoteText(node.id), " is on level ", QuoteText(node.level),
            ", but not in its first row; each level needs its own node ids"),
        rules_, notes_);
  }

  const CsvLayout layout_;
  const ImportRules rules_;
  TableNumbers numbers_;
  Notes& notes_;
  GraphBuilder builder_;
  absl::flat_hash_set<std::string> similarity_keys_;
  TwoWayRowPairing pairing_;
  // These count the rows that are not empty, from the top of the file.
  size_t row_index_ = 0;
  std::vector<PairState> pair_states_;
};

}  // namespace

MapOrError ReadCsv(std::string_view text, ImportRules rules, Notes& notes) {
  REPLAN_ASSIGN_OR_RETURN(const CsvLayout layout,
                          FindCsvLayout(text, rules, notes));
  return CsvReader(layout, rules, notes).Read(text);
}

}  // namespace replan
