#include "runner/report/sections/wait_sections.h"

#include <fmt/format.h>

namespace rankwatch {

std::string LinkPhrase(const pb::WaitLink& link) {
  return link.who() + (link.place().empty() ? "" : " in " + link.place()) +
         (link.waits_on().empty() ? "" : ", on " + link.waits_on());
}

std::string_view WaitVerb(const pb::WaitLink& link) {
  return link.certain() ? "waits for" : "probably waits for";
}

bool HasTellingChain(const pb::Finding& finding) {
  return finding.wait_chain_size() > 1 || finding.deadlock();
}

Section WaitChainSection(const pb::Finding& finding, Detail /*detail*/) {
  Section section{.label = "waits", .brief_rows = 8};
  if (!HasTellingChain(finding)) return section;
  std::string lead;
  for (const pb::WaitLink& link : finding.wait_chain()) {
    section.rows.push_back(lead + LinkPhrase(link));
    lead = fmt::format("→ {} ", WaitVerb(link));
  }
  if (finding.deadlock()) section.rows.emplace_back("→ which closes a cycle: this is a deadlock");
  return section;
}

}  // namespace rankwatch
