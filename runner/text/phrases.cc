#include "runner/text/phrases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runner/text/controls.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// Inside single quotes. What a screen would not show as it is cannot be pasted from there, and not
// every sh knows $'…'.
std::string PastableInQuotes(char32_t character, std::string_view bytes) {
  if (character != kStrayByte && !IsControl(character)) return std::string(bytes);
  std::string octal;
  for (const char byte : bytes) octal += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  return fmt::format(R"sh('"$(printf '{}')"')sh", octal);
}

std::string ShellWord(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return Respelled(quoted, PastableInQuotes) + "'";
}

}  // namespace

std::string BytesPhrase(std::uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{} {}", std::round(amount * 100) / 100, kUnits[unit]);
}

std::string SecondsPhrase(double seconds) {
  if (seconds < 0.0995) return fmt::format("{:.0f} ms", std::max(seconds, 0.0) * 1000);
  if (seconds < 10) return fmt::format("{} s", std::round(seconds * 10) / 10);
  const auto whole = std::lround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole % 60 == 0) return fmt::format("{} min", whole / 60);
  return fmt::format("{} min {} s", whole / 60, whole % 60);
}

std::string RanksPhrase(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first])
                                 : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(runs, ","));
}

std::string ShellLine(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + ShellWord(word);
  return line;
}

std::string CommandPhrase(std::span<const std::string> words) {
  constexpr size_t kLongest = 60;
  if (words.empty()) return "";
  // A title has blanks, and may hold a path anywhere.
  const bool is_title = words.front().find(' ') < words.front().find('/');
  std::string line(is_title ? words.front() : BaseName(words.front()));
  if (words.size() > 1 && words.back() == "--multiprocessing-fork")
    return ValidText(line) + " of multiprocessing";
  for (const std::string& word : words.subspan(1)) line += " " + word;
  std::ranges::replace(line, '\n', ' ');
  return line.size() <= kLongest ? ValidText(line) : TextHead(line, kLongest) + "…";
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace rankwatch
