#include "runner/witness/output/line_shape.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace rankwatch {

std::string ShapeOf(std::string_view line) {
  static const LazyRE2 kWaiting = {
      R"((?i)\b(wait(s|ed|ing)?|attempts?|retr(y|ies|ying)|try(ing)?|poll(s|ed|ing)?|health[yz]?|)"
      R"(heartbeat|ping|still|not (yet )?(ready|up|available)|refused)\b)",
      RE2::Latin1};
  static const LazyRE2 kNumber = {R"(\d+(\.\d+)?)", RE2::Latin1};
  static const LazyRE2 kIncidental = {
      R"(\d+:\d\d(:\d\d)?([.,]\d+)?\b|\d+\.\d+\.\d+\.\d+:\d+|(localhost|\]):\d+|\bport[ =]\d+|)"
      R"(\b(?i:pid|elapsed:?)[ =]?[\d.]+|\b1\d{9}(\.\d+)?\b|\b0x[\da-f]{8,}|)"
      R"(\d+(\.\d+)? ?([mun]?s|sec(ond)?s?|min(ute)?s?|\w+/s)\b)",
      RE2::Latin1};
  constexpr size_t kLongest = 500;
  std::string shape(line.substr(0, kLongest));
  // An engine's statistics count the requests that wait.
  static const LazyRE2 kQueueLength = {R"((?i)\bwaiting([:=] ?\d))", RE2::Latin1};
  RE2::GlobalReplace(&shape, *kQueueLength, R"(queued\1)");
  RE2::GlobalReplace(&shape, RE2::PartialMatch(shape, *kWaiting) ? *kNumber : *kIncidental, "#");
  return shape;
}

std::string WithoutRepeats(std::string_view text) {
  constexpr size_t kLongestCycle = 8;
  constexpr size_t kShortestRun = 6;
  std::string kept;
  std::deque<std::string> recent;
  std::vector<std::string_view> run;
  const auto end_run = [&] {
    if (run.size() >= kShortestRun) {
      kept += fmt::format("[{} repeated lines left out]\n", run.size());
    } else {
      for (const std::string_view line : run) kept += line;
    }
    run.clear();
  };
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    std::string shape = ShapeOf(line);
    if (std::ranges::count(recent, shape) > 0) {
      run.push_back(line);
      continue;
    }
    end_run();
    kept += line;
    recent.push_back(std::move(shape));
    if (recent.size() > kLongestCycle) recent.pop_front();
  }
  end_run();
  return kept;
}

}  // namespace rankwatch
