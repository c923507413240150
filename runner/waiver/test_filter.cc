#include "runner/waiver/test_filter.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "runner/framework/framework.h"

namespace rankwatch {

bool MatchesTest(const std::string& match, const std::string& id) {
  // An id with parameters in brackets does not match itself as a glob.
  return match == id || fnmatch(match.c_str(), id.c_str(), 0) == 0;
}

double TimeLimitOfTest(const pb::Entry& entry, const std::string& id) {
  double limit_s = entry.timeout_s();
  for (const pb::TimeoutOverride& override : entry.overrides()) {
    if (MatchesTest(override.match(), id)) limit_s = override.timeout_s();
  }
  return limit_s;
}

std::string GlobOfFilter(const std::string& pattern) {
  std::string glob = "*";
  for (const char c : pattern) {
    if (c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob + "*";
}

TestFilter::TestFilter(const pb::Sieve& rules, const pb::Entry& entry)
    : rules_(rules),
      waivers_(rules.waivers()),
      only_(entry.only().begin(), entry.only().end()),
      names_modules_(FrameworkOf(entry).has_dotted_ids) {}

bool TestFilter::IsOpen() const { return only_.empty() && rules_.ByteSizeLong() == 0; }

bool TestFilter::Selects(const std::string& id) const {
  const auto matches = [&](const std::string& glob) { return MatchesTest(glob, id); };
  if (!rules_.filters().empty() && std::ranges::none_of(rules_.filters(), matches)) return false;
  // A file or folder that was red in collection stands for all its tests.
  std::string name = id.substr(0, id.find("::"));
  while (!only_.contains(name) && name.find('/') != std::string::npos) name.erase(name.rfind('/'));
  if (only_.empty() || only_.contains(id) || only_.contains(name)) return true;
  // So does a module of unittest.
  for (size_t dot = 0; names_modules_ && (dot = name.rfind('.')) != std::string::npos;) {
    if (only_.contains(name.erase(dot))) return true;
  }
  return false;
}

std::optional<pb::Excuse> TestFilter::ExcuseOf(const std::string& id,
                                               const std::string& root) const {
  std::optional<pb::Excuse> found = ExcuseBy(waivers_.OfTest(id, root));
  for (const pb::Excuse& excuse : rules_.excuses()) {
    if (MatchesTest(excuse.match(), id) && (!found || excuse.kind() > found->kind()))
      found = excuse;
  }
  return found;
}

std::optional<pb::Excuse> ExcuseBy(const pb::Waiver* waiver) {
  if (!waiver || waiver->kind() != pb::Waiver::skip) return std::nullopt;
  pb::Excuse excuse;
  excuse.set_kind(pb::Excuse::waived);
  excuse.set_reason(fmt::format("waived by {}:{}{}{}", waiver->file(), waiver->line(),
                                waiver->reason().empty() ? "" : ": ", waiver->reason()));
  return excuse;
}

}  // namespace rankwatch
