#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "runner/report/text/block.h"

namespace rankwatch {

// Records, newest first, that report.html shows in a fold.
struct SectionTable {
  static constexpr int kMostRows = 64;

  std::string_view title;
  std::vector<std::string_view> columns;
  std::vector<std::vector<std::string>> rows;
  bool ends_in_code = false;  // The last column is a path or a line of a log.

  // Those of `records`, which are oldest first, that get a row.
  static auto Newest(const auto& records) {
    return records | std::views::reverse | std::views::take(kMostRows);
  }
};

// One kind of evidence, as every format shows it. One with no rows is left out.
struct Section {
  std::string_view label;  // In text: the terminal, `show` and JUnit.
  std::string_view title;  // On a finding's card in report.html; empty keeps it off the card.
  std::vector<std::string> rows;
  size_t brief_rows = 3;      // How many are shown in brief.
  bool after_stacks = false;  // In text it follows the places in the code.
  SectionTable table;         // Filled in only in full.
};

void AddSection(Block& block, const Section& section, Detail detail);

// For a table's cells, in which 0 is unknown.
std::string CountOrNothing(std::uint64_t count);
std::string BytesOrNothing(std::uint64_t bytes);

// "LINE, 0.4 s earlier" than the finding.
std::string WithOffset(const std::string& line, std::int64_t time_ns, const pb::Finding& finding);

}  // namespace rankwatch
