#include "runner/plan/suite/waiver_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/input_file.h"
#include "runner/plan/input/typography.h"
#include "runner/waiver/list_line.h"

namespace rankwatch {
namespace {

using WaiversByName = std::multimap<std::string, pb::Waiver*>;

// A waiver with no name is withdrawn.
void Withdraw(const ListLine& line, WaiversByName& standing) {
  for (auto [each, end] = standing.equal_range(line.name); each != end;) {
    pb::Waiver& waiver = *each->second;
    if (line.platform.empty() || line.platform == waiver.platform()) {
      waiver.clear_name();
      each = standing.erase(each);
    } else if (waiver.platform().empty()) {
      line.Refuse(fmt::format(
          "a line with no mark cannot exempt one platform from the waiver at {}:{}; add a mark, or "
          "give that waiver its platforms",
          waiver.file(), waiver.line()));
    } else {
      ++each;
    }
  }
}

}  // namespace

void AddWaivers(pb::Plan& plan, const std::filesystem::path& file) {
  auto& waivers = *plan.mutable_waivers();
  const int earlier = waivers.size();
  WaiversByName standing;
  for (const ListLine& line : ParseListLines(ReadInputFile(file), file.string())) {
    RefuseTypographicOptions(line);
    std::optional<pb::Waiver> waiver = line.AsWaiver();
    if (!waiver) {
      Withdraw(line, standing);
      continue;
    }
    if (waivers.size() >= kMostWaivers) {
      line.Refuse(fmt::format("the run has more than the limit of {} waivers", kMostWaivers));
    }
    pb::Waiver& added = *waivers.Add() = std::move(*waiver);
    if (added.kind() != pb::Waiver::signature) standing.emplace(added.name(), &added);
  }
  waivers.erase(std::remove_if(waivers.begin() + earlier, waivers.end(),
                               [](const pb::Waiver& waiver) { return waiver.name().empty(); }),
                waivers.end());
}

}  // namespace rankwatch
