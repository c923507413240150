#include "runner/witness/progress/activity.h"

#include <algorithm>
#include <utility>

#include "runner/os/proc.h"

namespace rankwatch {

namespace {

// Polling takes a few per cent of a core at most, and moves a few hundred bytes each time.
constexpr double kLeastBusyShare = 0.08;
constexpr double kLeastBytesPerS = 4096;
constexpr size_t kLeastLightWorkers = 3;  // Each with half that share.
// To start curl or sleep is polling too, and reads their libraries.
constexpr double kLeastChildrenShare = 0.25;
constexpr double kLeastChildrenBytesPerS = 2 * 1024 * 1024;

// An event loop writes to wake itself, and some answer requests with write.
bool HasEventLoop(pid_t pid) {
  constexpr size_t kMostExamined = 64;
  std::vector<int> descriptors = NumberedEntries(ProcPath(pid, "fd"));
  descriptors.resize(std::min(descriptors.size(), kMostExamined));
  return std::ranges::any_of(descriptors, [&](int fd) {
    return ReadLink(pid, "fd/" + std::to_string(fd)) == "anon_inode:[eventfd]";
  });
}

}  // namespace

Activity::Reading Activity::Read(const std::vector<ProcessRef>& processes, OutputTail& tail,
                                 double elapsed_s) {
  constexpr std::uint64_t kLeastGrowth = 2 * 1024UL * 1024;
  constexpr std::uint64_t kMostRelays = 3;  // As by mpirun, or by a thread that copies a pipe.
  Reading reading;
  std::map<ProcessRef, Counts> earlier = std::exchange(counts_, {});
  std::vector<std::pair<pid_t, std::uint64_t>> small_writes;
  std::uint64_t stored = 0;
  double most_excess = -1;  // Of one process, over what polling moves.
  std::vector<ProcessRef> lightly_busy;
  for (const ProcessRef& process : processes) {
    const bool is_new = !earlier.contains(process);
    const Counts& before = earlier[process];
    Counts& now = counts_[process] = before;
    if (process->cpu_s == before.cpu_s) continue;
    tail.Files().Note(*process);
    const std::string io = ReadFile(ProcPath(process->pid, "io")).value_or("");
    now = {.cpu_s = process->cpu_s,
           .stat = process->stat,
           .read = KeyedNumber(io, "rchar:").value_or(before.read),
           .written = KeyedNumber(io, "wchar:").value_or(before.written),
           .stored = KeyedNumber(io, "write_bytes:").value_or(before.stored),
           .peak_resident = before.peak_resident};
    if (now.stat.state == 'R')
      now.sleeps = KeyedNumber(ReadFile(ProcPath(process->pid, "status")).value_or(""),
                               "voluntary_ctxt_switches:");
    // On a crowded machine a process that computes gets a small share, but never sleeps.
    if (now.cpu_s - before.cpu_s >= kLeastBusyShare * elapsed_s ||
        (now.sleeps && now.sleeps == before.sleeps)) {
      reading.busy.push_back(process);
    } else if (now.cpu_s - before.cpu_s >= kLeastBusyShare / 2 * elapsed_s) {
      lightly_busy.push_back(process);
    }
    if (now.stat.children_s - before.stat.children_s >= kLeastChildrenShare * elapsed_s)
      reading.children_worked = true;
    const bool has_reaped = now.stat.children_faults != before.stat.children_faults;
    const auto moved =
        static_cast<double>(std::max(now.read - before.read, now.written - before.written));
    const bool has_grown = now.stat.resident_bytes >= before.peak_resident + kLeastGrowth;
    if (has_grown) now.peak_resident = now.stat.resident_bytes;
    if (is_new) continue;
    if (has_grown) reading.moved_data = true;
    most_excess =
        std::max(most_excess, moved - ((has_reaped ? kLeastChildrenBytesPerS : kLeastBytesPerS) *
                                       std::max(elapsed_s, 1.0)));
    if (has_reaped || now.written == before.written) continue;
    small_writes.emplace_back(process->pid, now.written - before.written);
    stored += now.stored - before.stored;
  }
  if (lightly_busy.size() >= kLeastLightWorkers)
    std::ranges::copy(lightly_busy, std::back_inserter(reading.busy));
  tail.ReadLogFiles();
  // A line may be written before one reading, and heard before the next or the last.
  const std::uint64_t logged = tail.HeardBytes() - std::exchange(heard_, tail.HeardBytes());
  const std::uint64_t log_bytes = kMostRelays * (logged + std::exchange(last_logged_, logged));
  if (most_excess >= static_cast<double>(log_bytes)) reading.moved_data = true;
  std::uint64_t written = 0;
  for (const auto& [pid, bytes] : small_writes) written += bytes;
  for (const auto& [pid, bytes] : small_writes) {
    if (!reading.moved_data && written > log_bytes && HasEventLoop(pid)) written -= bytes;
  }
  if (written > log_bytes || (stored > 0 && log_bytes == 0)) reading.moved_data = true;
  return reading;
}

}  // namespace rankwatch
