#include "runner/plan/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestWord = 200;

bool SameLetter(unsigned char one, unsigned char other) {
  return std::tolower(one) == std::tolower(other);
}

// The insertions, deletions, replacements and swaps of neighbours that turn `from` into `to`.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replace = cost[i - 1][j - 1] + (SameLetter(from[i - 1], to[j - 1]) ? 0 : 1);
      cost[i][j] = std::min({replace, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string shown = TextHead(text, kLongestWord);
  std::ranges::replace_if(shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text.size() > kLongestWord ? shown + "…" : shown;
}

std::string Quoted(std::string_view word) { return fmt::format("'{}'", Escaped(word)); }

std::string Nearest(std::string_view word, std::span<const std::string> known) {
  std::string nearest;
  if (word.size() > kLongestWord) return nearest;
  size_t least = std::clamp<size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string& candidate : known) {
    const size_t distance = EditDistance(word, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest;
}

std::string Suggestion(std::string_view word, std::span<const std::string> known) {
  const std::string nearest = Nearest(word, known);
  if (!nearest.empty()) return fmt::format("did you mean {}?", Quoted(nearest));
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

}  // namespace rankwatch
