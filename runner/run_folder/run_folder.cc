#include "runner/run_folder/run_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "runner/journal/salvage.h"
#include "runner/os/working_directory.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/run_folder/new_folder.h"
#include "runner/run_folder/report_cache.h"
#include "runner/run_folder/report_files.h"
#include "runner/text/checksum.h"
#include "runner/text/input_error.h"
#include "runner/verdict/timeline/timeline.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportsLock = ".reports";

bool HasJournals(const fs::path& folder) {
  std::error_code ignored;
  return fs::is_directory(folder / "journals", ignored);
}

// For a path that has no journals.
std::string WhyNoRun(const fs::path& path) {
  if (path.is_relative() && IsWorkingDirectoryDeleted())
    return std::string(kWorkingDirectoryDeleted);
  std::error_code error;
  if (!fs::exists(path, error)) return "it does not exist";
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (!HasJournals(path) && HasJournals(parent))
    return fmt::format("did you mean {}?", parent.string());
  std::optional<std::pair<fs::file_time_type, fs::path>> newest;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    if (!HasJournals(entry)) continue;
    newest = std::max<decltype(newest)>(newest, {{entry.last_write_time(error), entry.path()}});
  }
  return newest ? "the newest run in it is " + newest->second.string() : "it has no journals";
}

}  // namespace

RunFolder RunFolder::Create(const std::optional<fs::path>& out, const std::string& launch) {
  return RunFolder(TakeNewFolder(out, launch));
}

RunFolder RunFolder::Open(const fs::path& path) {
  if (path.empty()) throw InputError("the name of the run folder is empty");
  RunFolder folder(path);
  if (IsMergedRun(path)) return folder;
  const JournalSet journals(folder.Journals());
  std::error_code error;
  if (!journals.Empty() &&
      (fs::exists(folder.Journals() / kReportsLock, error) || journals.HasGenuine()))
    return folder;
  throw InputError(
      fmt::format("{} is not a run folder: {}", path.string(),
                  journals.Empty() ? WhyNoRun(path) : "its journals are not rankwatch's"));
}

fs::path RunFolder::JournalOfRank(int rank) const { return JournalSet::OfRank(Journals(), rank); }

fs::path RunFolder::Output(const std::string& name) const {
  return path_ / "output" / (name + ".log");
}

fs::path RunFolder::Cores() const {
  RequireWorkingDirectory();
  return fs::absolute(path_ / "cores");
}

fs::path RunFolder::Coverage(const std::string& entry, int job) const {
  return Cores().parent_path() / "coverage" / ChecksumText(entry) / std::to_string(job);
}

Fd RunFolder::Claim() const {
  // Over NFS only a file that is open for writing can be locked. Some file systems lock nothing.
  Fd claim = Fd::Open(Journals() / ".coordinator", O_RDWR | O_CREAT);
  if (!claim) ThrowErrno("cannot write in " + path_.string());
  if (flock(claim.Get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(fmt::format("the run in {} is still going", path_.string()));
  }
  return claim;
}

JournalWriter RunFolder::StartAttempt(Verdict& verdict) const {
  const JournalSet journals(Journals());
  Feed(journals, verdict);
  mkdir((path_ / "output").c_str(), 0700);
  return journals.StartAttempt();
}

JournalLosses RunFolder::Replay(Verdict& verdict) const {
  if (IsMergedRun(path_))
    throw InputError(fmt::format(
        "{0} is a merged run: name one of its parts, such as {0}/parts/0001", path_.string()));
  JournalLosses losses = Feed(JournalSet(Journals()), verdict);
  for (const std::string& loss : losses.at_end) verdict.NoteDamage(loss);
  if (!losses.at_end.empty() || !losses.lasting.empty()) verdict.NoteGap();
  return losses;
}

pb::Report RunFolder::ReadReport() const {
  if (IsMergedRun(path_)) return ReadMergedRun(path_).report;
  Verdict verdict;
  Replay(verdict);
  return verdict.Report();
}

pb::Report RunFolder::WriteReports(const Verdict& verdict) const {
  const Fd lock = LockReports();
  return Publish(verdict);
}

pb::Report RunFolder::Rebuild() const {
  const Fd lock = LockReports();
  if (IsMergedRun(path_)) {
    ReportAndTimeline merged = ReadMergedRun(path_);
    WriteReportFiles(path_, merged.report, merged.timeline);
    CacheReport(path_, merged.report);
    return std::move(merged.report);
  }
  Verdict verdict;
  Replay(verdict);
  return Publish(verdict);
}

pb::Report RunFolder::Publish(const Verdict& verdict) const {
  pb::Report report = verdict.Report();
  WriteReportFiles(path_, report, TimelineOf(verdict, report));
  CacheReport(path_, report);
  return report;
}

void RunFolder::CheckStillHolds(const JournalWriter& own) const {
  if (!own.IsGone()) return;
  throw std::runtime_error(
      path_.is_relative() && IsWorkingDirectoryDeleted()
          ? fmt::format("{}, and the run folder {} with it", kWorkingDirectoryDeleted,
                        path_.string())
          : fmt::format("the run folder {}, or its journal, has been deleted or moved",
                        path_.string()));
}

JournalLosses RunFolder::Feed(const JournalSet& journals, Verdict& verdict) const {
  JournalLosses losses;
  try {
    losses = journals.Read([&](const pb::Event& event) { verdict.Add(event); });
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path_.string(), error.what()));
  }
  if (losses.has_holes) {
    verdict = Verdict();
    for (const pb::Event& event : journals.Salvaged())
      IsGap(event) ? verdict.NoteGap() : verdict.Add(event);
  }
  for (const std::string& loss : losses.lasting) verdict.NoteDamage(loss);
  return losses;
}

Fd RunFolder::LockReports() const {
  Fd lock = Fd::Open(Journals() / kReportsLock, O_RDWR | O_CREAT);
  flock(lock.Get(), LOCK_EX);
  return lock;
}

}  // namespace rankwatch
