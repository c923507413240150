#include "runner/report/html/wording.h"

#include <fmt/format.h>

namespace rankwatch {

std::string_view ToneClass(Tone tone) {
  if (tone == Tone::kGood) return "good";
  return tone == Tone::kBad ? "bad" : "warn";
}

std::string FindingAnchor(int position) { return fmt::format("finding-{}", position + 1); }

std::string LeftOutPhrase(size_t count) {
  return fmt::format("{} more {} in report.json.", count, count == 1 ? "is" : "are");
}

}  // namespace rankwatch
