#include "runner/report/blocks/answer.h"

#include <fmt/format.h>

#include "runner/report/text/printable.h"
#include "runner/text/phrases.h"

namespace rankwatch {

Answer AnswerOf(const pb::Finding& finding) {
  constexpr size_t kLongestName = 24;
  const std::string name = CalledBy(finding.process_name(), finding.command());
  const std::string host = finding.host().empty() ? "" : " on " + finding.host();
  const std::string aside =
      fmt::format("{} (pid {}{}{})", host, finding.pid(), name.empty() ? "" : ", ", name);
  const std::string& summary = finding.summary();
  const size_t start = summary.find(aside);
  if (start == std::string::npos) return {summary};
  std::string who = summary.substr(0, start);
  // A rank, or the test's process, is known without its command.
  if (!finding.process_name().empty() || (who.starts_with("a process") && !name.empty()))
    who += fmt::format(" ({})", Headline(name, kLongestName));
  return {who + summary.substr(start + aside.size()),
          ProcessPhrase(finding.pid(), finding.command(), finding.process_name()) + host};
}

}  // namespace rankwatch
