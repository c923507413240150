#include "runner/report/html/evidence.h"

#include "runner/report/blocks/consequence_lines.h"
#include "runner/report/blocks/core_block.h"
#include "runner/report/sections/section_list.h"
#include "runner/report/text/block.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"

namespace rankwatch {

void AddEvidenceFolds(Element folds, const pb::Finding& finding) {
  if (!finding.last_output().empty()) folds.Fold("Output").Add("pre", "", finding.last_output());
  if (!finding.consequences().empty()) {
    std::string lines;
    for (const pb::Consequence& one : finding.consequences()) lines += ConsequenceLine(one) + "\n";
    folds.Fold("Consequences").Add("pre", "", lines);
  }
  for (const Section& section : SectionsOf(finding, Detail::kFull)) {
    if (!section.table.rows.empty()) AddTable(folds.Fold(section.table.title), section.table);
  }
  if (!finding.has_core()) return;
  Block block({});
  AddCore(block, finding.core(), StacksText(finding.native_stack(), finding.python_stack()));
  folds.Fold("Core summary").Add("pre", "stack", block.text());
}

void AddTable(Element parent, const SectionTable& table) {
  const Element body = parent.Table(table.columns);
  for (const std::vector<std::string>& cells : table.rows) {
    const Element row = body.Add("tr");
    for (const std::string& cell : cells) {
      if (table.ends_in_code && &cell == &cells.back()) {
        row.Add("td").Add("code", "", cell);
      } else {
        row.Add("td", "", cell);
      }
    }
  }
}

}  // namespace rankwatch
