#include "runner/plan/input/quantities.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

constexpr double kHour = 3600;
constexpr double kYear = 365 * 24 * kHour;

// Empty when `text` is not amounts with units, the largest unit first.
std::optional<double> SecondsOfParts(std::string_view text) {
  static const RE2 kPart(
      R"((?i)(\d+\.?\d*|\.\d+) ?)"
      R"((ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) ?)");
  constexpr std::array kSeconds = {24 * kHour, kHour, 60.0, 1.0};
  double seconds = 0;
  double last_unit_s = kYear;
  for (re2::StringPiece rest(text.data(), text.size()); !rest.empty();) {
    double amount = 0;
    std::string unit;
    if (!RE2::Consume(&rest, kPart, &amount, &unit)) return std::nullopt;
    std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
    const size_t index = std::string_view("dhms").find(unit.front());
    if (index == std::string_view::npos) return std::nullopt;
    const double unit_s = unit == "ms" ? 0.001 : kSeconds.at(index);
    if (std::exchange(last_unit_s, unit_s) <= unit_s) return std::nullopt;
    seconds += amount * unit_s;
  }
  return seconds;
}

int BitsIn(std::string_view prefix) {
  if (prefix.empty()) return 0;
  const auto letter = static_cast<char>(std::tolower(static_cast<unsigned char>(prefix.front())));
  return 10 * (static_cast<int>(std::string_view("kmgt").find(letter)) + 1);
}

}  // namespace

double ParseDuration(std::string_view text) {
  const bool is_bare = text.find_first_not_of("0123456789.") == std::string_view::npos;
  const std::optional<double> read = SecondsOfParts(std::string(text) + (is_bare ? "s" : ""));
  if (!read) {
    throw InputError(
        fmt::format("{} is not a duration; write it like 90s, 1.5m, 1h30m or 500ms", Quoted(text)));
  }
  const double seconds = *read;
  if (seconds <= 0 || seconds > kYear) {
    throw InputError(
        fmt::format("a duration must be above zero and at most a year, not {}", Quoted(text)));
  }
  return seconds;
}

double ParseTimeLimit(std::string_view text) { return text == "none" ? 0 : ParseDuration(text); }

std::uint64_t ParseSize(std::string_view text) {
  static const RE2 kSize(R"((\d+\.?\d*|\.\d+) ?(?:([KMGTkmgt])[Ii]?)?[Bb]?)");
  double amount = 0;
  std::string prefix;
  if (!RE2::FullMatch(std::string(text), kSize, &amount, &prefix)) {
    throw InputError(
        fmt::format("{} is not a size; write it like 512M, 2G or 1.5GiB", Quoted(text)));
  }
  const double bytes = std::ldexp(amount, BitsIn(prefix));
  if (bytes >= std::ldexp(1, 63)) throw InputError(fmt::format("{} is too large", Quoted(text)));
  return static_cast<std::uint64_t>(bytes);
}

int ParseCount(std::string_view text, std::string_view what, int most, int least) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < least || count > most) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not {}", what, least,
                                 most, Quoted(text)));
  }
  return count;
}

}  // namespace rankwatch
