#include "runner/report/comparison/label_matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "runner/report/comparison/comparison.h"
#include "runner/report/text/markdown.h"
#include "runner/report/text/wording.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

using LabelValue = std::optional<std::string>;
using CellStatus = pb::Comparison::Status;

constexpr size_t kLongestLabel = 60;
constexpr std::string_view kCellNotRun = "➖ not run";

LabelValue LabelOfCell(const pb::Comparison::Cell& cell, const std::string& key) {
  const auto found = cell.labels().find(key);
  return found == cell.labels().end() ? LabelValue() : found->second;
}

// The values of each label. A baseline with no run says nothing of the labels that it lacks.
std::map<std::string, std::set<LabelValue>> LabelValuesOf(const pb::Comparison& comparison) {
  std::map<std::string, std::set<LabelValue>> values;
  for (const pb::Comparison::Cell& cell : comparison.cells()) {
    for (const auto& [key, value] : cell.labels()) values[key].insert(value);
  }
  for (auto& [key, seen] : values) {
    for (const pb::Comparison::Cell& cell : comparison.cells()) {
      if (!cell.runs().empty()) seen.insert(LabelOfCell(cell, key));
    }
  }
  return values;
}

std::string LabelSpan(const LabelValue& value) {
  return value ? CodeSpan(*value, kLongestLabel) : "none";
}

std::string CellMarkdown(const pb::Comparison::Cell& cell,
                         std::map<CellStatus::Value, size_t> counts) {
  if (cell.status() == CellStatus::not_run) return std::string(kCellNotRun);
  if (cell.status() == CellStatus::pass) return "✅ pass";
  std::vector<std::string> parts;
  const auto add = [&](CellStatus::Value status, std::string_view words) {
    if (counts[status] > 0) parts.push_back(fmt::format("{} ({})", words, counts[status]));
  };
  add(CellStatus::new_failure, "❌ **new failure**");
  add(CellStatus::timeout, "⏱️ **timeout**");
  if (!cell.problems().empty() || cell.status() == CellStatus::infrastructure) {
    parts.emplace_back("🚧 **infrastructure**");
  }
  add(CellStatus::old_failure, "⚠️ old failure");
  return Joined(parts, ", ");
}

}  // namespace

LabelMatrix::LabelMatrix(const pb::Comparison& comparison, const MatrixAxes& axes)
    : comparison_(comparison), column_key_(axes.columns) {
  constexpr size_t kMostChosenColumns = 8;
  const auto values = LabelValuesOf(comparison);
  std::vector<std::string> keys;
  for (const auto& [key, seen] : values) keys.push_back(key);
  for (const std::string& axis : {axes.rows, axes.columns}) {
    if (axis.empty() || values.contains(axis)) continue;
    throw InputError(fmt::format("no run has the label '{}'; {}", axis,
                                 keys.empty() ? "label a run with: rankwatch run --label KEY=VALUE"
                                              : "their labels are: " + Joined(keys, ", ")));
  }
  if (!axes.rows.empty() && axes.rows == axes.columns) {
    throw InputError("--rows and --columns must name different labels");
  }
  // One cell is named by all its labels.
  std::erase_if(keys, [&](const std::string& key) {
    const bool constant = values.at(key).size() == 1 && comparison.cells_size() > 1;
    return constant || key == axes.rows || key == axes.columns;
  });
  // A page has more room for rows, so the label with the fewest values gives the columns.
  const auto count = [&](const std::string& key) { return values.at(key).size(); };
  const auto fewest = std::ranges::min_element(keys, {}, count);
  if (column_key_.empty() && keys.size() > (axes.rows.empty() ? 1U : 0U) &&
      count(*fewest) <= kMostChosenColumns) {
    column_key_ = *fewest;
    keys.erase(fewest);
  }
  if (!axes.rows.empty()) row_keys_.push_back(axes.rows);
  row_keys_.insert(row_keys_.end(), keys.begin(), keys.end());
}

std::vector<std::string> LabelMatrix::Lines() const {
  std::vector<std::map<CellStatus::Value, size_t>> counts(comparison_.cells_size());
  for (const auto* items : {&comparison_.tests(), &comparison_.findings()}) {
    for (const pb::Comparison::Item& item : *items) ++counts.at(item.cell())[StatusOf(item)];
  }
  std::map<std::vector<LabelValue>, std::map<LabelValue, std::string>> rows;
  std::set<LabelValue> columns;
  for (size_t index = 0; const pb::Comparison::Cell& cell : comparison_.cells()) {
    std::vector<LabelValue> row;
    for (const std::string& key : row_keys_) row.push_back(LabelOfCell(cell, key));
    const LabelValue& column = *columns.insert(LabelOfCell(cell, column_key_)).first;
    rows[row].try_emplace(column, CellMarkdown(cell, counts[index++]));
  }

  std::vector<std::string> head;
  for (const std::string& key : row_keys_) head.push_back(LabelSpan(key));
  for (const LabelValue& column : columns) {
    head.push_back(column_key_.empty() ? "result"
                                       : LabelSpan(column_key_) + " " + LabelSpan(column));
  }
  std::vector lines = {MarkdownRow(head),
                       MarkdownRow(std::vector<std::string>(head.size(), "---"))};
  for (const auto& [row, cells] : rows) {
    std::vector<std::string> line;
    for (const LabelValue& value : row) line.push_back(LabelSpan(value));
    for (const LabelValue& column : columns) {
      line.emplace_back(cells.contains(column) ? cells.at(column) : kCellNotRun);
    }
    lines.push_back(MarkdownRow(line));
  }
  return lines;
}

std::string LabelMatrix::CellName(int cell) const {
  if (comparison_.cells_size() == 1) return "";
  std::vector<std::string> keys = row_keys_;
  keys.push_back(column_key_);
  std::vector<std::string> labels;
  for (const std::string& key : keys) {
    const LabelValue value = LabelOfCell(comparison_.cells(cell), key);
    if (value) labels.push_back(key + "=" + *value);
  }
  return labels.empty() ? "the run with no labels"
                        : CodeSpan(Joined(labels, " "), 2 * kLongestLabel);
}

}  // namespace rankwatch
