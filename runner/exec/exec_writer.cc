#include "runner/exec/exec_writer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <stdexcept>

namespace rankwatch {
namespace {

// The ranks of a launch share nothing but the folder, so its file system's clock is theirs. The
// moment at which a file's time changes gives that clock more finely than its ticks.
Nanos OffsetOfFolderClock(const std::filesystem::path& own_file) {
  const Fd file = Fd::Open(own_file, O_WRONLY);
  const auto touch = [&] {
    struct stat status{};
    futimens(file.Get(), nullptr);
    fstat(file.Get(), &status);
    return (status.st_mtim.tv_sec * kSecond) + status.st_mtim.tv_nsec;
  };
  const Nanos deadline = MonotonicNow() + (20 * kMillisecond);
  const Nanos first = touch();
  Nanos stamp = first;
  while (stamp == first && MonotonicNow() < deadline) stamp = touch();
  return stamp - MonotonicNow();
}

// A rank's script may run one command after another under exec; each gets a folder of its own.
RunFolder FolderOfRank(const std::optional<std::filesystem::path>& out,
                       const StartupState& startup) {
  if (startup.Ranks() == 1) return RunFolder::Create(out);
  for (int turn = 0;; ++turn) {
    RunFolder folder = RunFolder::Create(out, fmt::format("{}/{}", startup.launcher->job, turn));
    if (!std::filesystem::exists(folder.JournalOfRank(startup.Rank()))) return folder;
  }
}

}  // namespace

ExecWriter::ExecWriter(const std::optional<std::filesystem::path>& out, const StartupState& startup)
    : ranks_(startup.Ranks()),
      folder_(FolderOfRank(out, startup)),
      journal_(folder_.JournalOfRank(startup.Rank())),
      clock_offset_(ranks_ > 1 ? OffsetOfFolderClock(journal_.Path())
                               : WallNow() - MonotonicNow()) {}

void ExecWriter::Record(pb::Event event) {
  if (event.time_ns() == 0) event.set_time_ns(Now());
  journal_.Append(event);
  own_.Add(event);
  reports_stale_ = true;
}

pb::Report ExecWriter::WriteReports() {
  const Nanos start = MonotonicNow();
  next_reports_ = start + kSecond;
  folder_.CheckStillHolds(journal_);
  journal_.Flush();
  pb::Report report = folder_.Rebuild();
  reports_stale_ = false;
  next_reports_ = MonotonicNow() + std::max(kSecond, 20 * ranks_ * (MonotonicNow() - start));
  return report;
}

void ExecWriter::Flush() {
  try {
    journal_.Flush();
    if (reports_stale_ && MonotonicNow() > next_reports_) WriteReports();
  } catch (const std::runtime_error&) {
    reports_stale_ = true;
  }
}

bool ExecWriter::AreAllStalled(double limit_s) {
  const Nanos start = MonotonicNow();
  if (ranks_ == 1) return true;
  if (start < next_stall_check_) return false;
  Verdict all;
  try {
    folder_.Replay(all);
  } catch (const std::runtime_error&) {
    return false;
  }
  next_stall_check_ = MonotonicNow() + (20 * (MonotonicNow() - start));
  return !all.Gangs().empty() && all.Gangs().begin()->second.StalledSince(limit_s);
}

ExecWriter::Outcome ExecWriter::Finish() {
  try {
    return {.report = WriteReports()};
  } catch (const std::runtime_error& error) {
    return {.report = own_.Report(), .trouble = error.what()};
  }
}

}  // namespace rankwatch
