#include "runner/witness/output/own_lines.h"

#include <ranges>

#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

constexpr size_t kLongestStart = 200;

auto LinesOf(std::string_view text) {
  return std::views::split(text, '\n') | std::views::transform([](const auto& line) {
           return std::string_view(line.begin(), line.end());
         });
}

}  // namespace

void OwnLines::Sort() {
  constexpr size_t kKeptOfEach = 2048;
  std::erase_if(of_pid_, [&](const auto& lines) { return !tree_.Find(lines.first); });
  const std::string unsorted = unsorted_.Take();
  for (const std::string_view line : LinesOf(unsorted)) {
    if (line.empty()) continue;
    const std::string start = WithoutColours(line.substr(0, kLongestStart));
    std::string_view rest = start;
    const LogPrefix prefix = prefixes_.Take(rest);
    const ProcessRef process = tree_.Find(prefix.pid);
    if (!process) continue;
    if (!prefix.name.empty() && prefix.name != process->log_name) {
      process->log_name = ValidText(prefix.name);
      if (!process->log_rank) process->log_rank = prefixes_.RankIn(prefix.name);
    }
    if (prefix.rank) process->log_rank = prefix.rank;
    std::string& own = of_pid_[prefix.pid];
    own.append(line.substr(0, kKeptOfEach)).push_back('\n');
    if (own.size() > 2 * kKeptOfEach) own.erase(0, own.rfind('\n', own.size() - kKeptOfEach) + 1);
  }
}

std::string OwnLines::Narrowed(std::string_view text, pid_t pid) const {
  if (!Has(pid)) return std::string(text);
  std::string kept;
  bool any_own = false;
  for (const std::string_view line : LinesOf(text)) {
    const int writer = PidOf(line);
    any_own = any_own || writer == pid;
    if (writer == pid || (writer == 0 && !line.empty())) kept.append(line).push_back('\n');
  }
  return any_own ? kept : of_pid_.at(pid) + kept;
}

int OwnLines::PidOf(std::string_view line) const {
  const std::string start = WithoutColours(line.substr(0, kLongestStart));
  std::string_view rest = start;
  return prefixes_.Take(rest).pid;
}

}  // namespace rankwatch
