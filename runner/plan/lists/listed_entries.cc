#include "runner/plan/lists/listed_entries.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/plan/lists/listed_command.h"
#include "runner/text/input_error.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// All lines with one name.
struct ListedName {
  const ListLine* first = nullptr;
  const ListLine* last = nullptr;
  bool isolation = false;
  bool on_any_gpu = false;
  std::set<std::string> archs;
};

std::vector<ListedName> GroupByName(std::span<const ListLine> lines,
                                    std::span<const std::string> platforms) {
  static const RE2 kArch(R"(sm\d+)");
  std::vector<ListedName> names;
  std::map<std::string_view, size_t> places;
  std::set<std::string> others;
  for (const ListLine& line : lines) {
    const bool holds = line.platform.empty() || std::ranges::count(platforms, line.platform) > 0;
    if (!holds && !RE2::FullMatch(line.platform, kArch)) {
      others.insert(line.platform);
      continue;
    }
    const auto [place, is_new] = places.emplace(line.name, names.size());
    if (is_new && names.size() == kMostEntries) {
      line.Refuse(fmt::format("the lists have more than the limit of {} entries", kMostEntries));
    }
    ListedName& name =
        is_new ? names.emplace_back(ListedName{.first = &line}) : names[place->second];
    name.last = &line;
    name.isolation = name.isolation || line.isolation;
    name.on_any_gpu = name.on_any_gpu || holds;
    name.archs.insert(line.platform);
  }
  if (names.empty()) {
    throw InputError(fmt::format("every listed test is for another platform; give --platform {}",
                                 fmt::join(others, " or ")));
  }
  return names;
}

pb::Entry EntryOfListedName(const ListedName& name, pb::Entry entry) {
  entry.set_name(name.first->name);
  entry.set_origin(name.first->Origin());
  AimCommandAt(*name.first, entry);
  if (name.isolation) entry.set_isolate(true);
  if (name.last->timeout_minutes > 0) {
    entry.set_timeout_s(60.0 * name.last->timeout_minutes);
    entry.set_timeout_is_listed(true);
    entry.set_startup_timeout_s(std::max(entry.startup_timeout_s(), entry.timeout_s()));
  }
  if (!name.on_any_gpu) {
    entry.mutable_requirements()->mutable_arch()->Assign(name.archs.begin(), name.archs.end());
  }
  return entry;
}

}  // namespace

void AddListedEntries(pb::Plan& plan, std::span<const ListLine> lines, const pb::Entry& base,
                      std::span<const std::string> platforms) {
  const std::vector<ListedName> names = GroupByName(lines, platforms);
  if (names.size() * base.SpaceUsedLong() > kMostExpandedBytes) {
    throw InputError("with a copy of the command each, the entries pass the limit of " +
                     BytesPhrase(kMostExpandedBytes));
  }
  for (const ListedName& name : names) {
    *plan.add_entries() = EntryOfListedName(name, base);
    if (std::optional<pb::Waiver> waiver = name.last->AsWaiver()) {
      *plan.add_waivers() = std::move(*waiver);
    }
  }
}

}  // namespace rankwatch
