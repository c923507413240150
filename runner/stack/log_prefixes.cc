#include "runner/stack/log_prefixes.h"

#include <charconv>

namespace rankwatch {

namespace {

// Empty unless `pattern` matches at the start of `text`.
std::vector<re2::StringPiece> GroupsOf(const RE2& pattern, std::string_view text,
                                       RE2::Anchor anchor) {
  const re2::StringPiece piece(text.data(), text.size());
  if (!pattern.Match(piece, 0, piece.size(), anchor, nullptr, 0)) return {};
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  pattern.Match(piece, 0, piece.size(), anchor, groups.data(), static_cast<int>(groups.size()));
  return groups;
}

std::string NamedGroup(const RE2& pattern, const std::vector<re2::StringPiece>& groups,
                       const std::string& name) {
  const auto found = pattern.NamedCapturingGroups().find(name);
  return found == pattern.NamedCapturingGroups().end() ? "" : std::string(groups[found->second]);
}

std::optional<int> NumberIn(const std::string& digits) {
  int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string WithoutColours(std::string_view line) {
  static const LazyRE2 kColour = {"\x1b\\[[\\d;]*m", RE2::Latin1};
  std::string plain(line);
  if (line.find('\x1b') != std::string_view::npos) RE2::GlobalReplace(&plain, *kColour, "");
  return plain;
}

LogPrefix LogPrefixes::Take(std::string_view& line) const {
  constexpr int kMostNested = 4;
  LogPrefix prefix;
  for (int depth = 0; depth < kMostNested; ++depth) {
    const size_t before = line.size();
    for (const auto& pattern : Of(pb::LogPattern::PREFIX, prefixes_)) {
      const std::vector<re2::StringPiece> groups = GroupsOf(*pattern, line, RE2::ANCHOR_START);
      if (groups.empty()) continue;
      line.remove_prefix(groups[0].size());
      const std::optional<int> pid = NumberIn(NamedGroup(*pattern, groups, "pid"));
      // A forked child writes through its parent's prefix too.
      if (pid && prefix.pid != 0 && *pid != prefix.pid) prefix = {};
      prefix.pid = pid.value_or(prefix.pid);
      if (std::string name = NamedGroup(*pattern, groups, "name"); !name.empty())
        prefix.name = std::move(name);
      if (const auto rank = NumberIn(NamedGroup(*pattern, groups, "rank"))) prefix.rank = rank;
    }
    if (line.size() == before) break;
  }
  return prefix;
}

std::optional<int> LogPrefixes::RankIn(const std::string& title) const {
  if (title.empty()) return std::nullopt;
  for (const auto& pattern : Of(pb::LogPattern::TITLE, titles_)) {
    const std::vector<re2::StringPiece> groups = GroupsOf(*pattern, title, RE2::ANCHOR_BOTH);
    if (!groups.empty()) return NumberIn(NamedGroup(*pattern, groups, "rank"));
  }
  return std::nullopt;
}

const LogPrefixes::Compiled& LogPrefixes::Of(pb::LogPattern::Kind kind,
                                             std::optional<Compiled>& compiled) const {
  if (compiled) return *compiled;
  compiled.emplace();
  if (!patterns_) return *compiled;
  for (const pb::LogPattern& pattern : *patterns_) {
    if (pattern.kind() == kind) compiled->push_back(std::make_unique<RE2>(pattern.regex()));
  }
  return *compiled;
}

}  // namespace rankwatch
