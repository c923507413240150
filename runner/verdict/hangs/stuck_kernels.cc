#include "runner/verdict/hangs/stuck_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {

namespace {

std::vector<const pb::Event*> DumpsOfWarps(const GangRecord& gang, const Incident& hang) {
  std::vector<const pb::Event*> dumps;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kCudaDump})) {
    if (!event.cuda_dump().warps().empty() && event.time_ns() >= hang.time) dumps.push_back(&event);
  }
  return dumps;
}

bool IsNccls(const pb::Warps& warps) { return warps.kernel().starts_with("nccl"); }

std::string WarpsPhrase(const pb::Warps& warps) {
  const pb::Frame& frame = warps.stack().empty() ? pb::Frame::default_instance() : warps.stack(0);
  const std::string line =
      frame.file().empty() ? "" : fmt::format(" ({}:{})", BaseName(frame.file()), frame.line());
  return fmt::format("{} in {}{}", Counted(warps.count(), "warp"),
                     frame.function().empty() ? "unknown code" : ShortName(frame), line);
}

}  // namespace

std::optional<ThreadView> ThreadBehindOwnKernel(const GangRecord& gang,
                                                const HangSnapshot& snapshot,
                                                const Incident& hang) {
  for (const pb::Event* dump : DumpsOfWarps(gang, hang)) {
    const ProcessView* view = snapshot.Find(dump->worker(), dump->cuda_dump().pid());
    if (view && !std::ranges::all_of(dump->cuda_dump().warps(), IsNccls))
      return HangSnapshot::MainThread(*view);
  }
  return std::nullopt;
}

void AddStuckKernel(const GangRecord& gang, Incident& hang) {
  constexpr size_t kMostPlaces = 4;
  for (const pb::Event* dump : DumpsOfWarps(gang, hang)) {
    if (dump->worker() != hang.worker || dump->cuda_dump().pid() != hang.process.pid()) continue;
    const auto& all = dump->cuda_dump().warps();
    std::vector<std::string> places;
    for (const pb::Warps& warps : all | std::views::take(kMostPlaces))
      places.push_back(WarpsPhrase(warps));
    hang.diagnosis.evidence.push_back(fmt::format("its GPU has {}", fmt::join(places, ", ")));
    const auto own = std::ranges::find_if_not(all, IsNccls);
    if (own == all.end()) return;
    hang.kernel = own->kernel();
    hang.device_stack = own->stack();
    if (!own->stack().empty() && own->stack(0).file().empty())
      hang.diagnosis.evidence.emplace_back(kNoLineTable);
    return;
  }
}

}  // namespace rankwatch
