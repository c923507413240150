// The files of one run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "proto/report.pb.h"
#include "runner/journal/journal_set.h"
#include "runner/os/fd.h"
#include "runner/verdict/results/verdict.h"

namespace rankwatch {

class RunFolder {
 public:
  // A new run's folder, as TakeNewFolder gives it.
  static RunFolder Create(const std::optional<std::filesystem::path>& out,
                          const std::string& launch = "");

  // Throws InputError when `path` is no run.
  static RunFolder Open(const std::filesystem::path& path);

  const std::filesystem::path& Path() const { return path_; }
  std::filesystem::path JournalOfRank(int rank) const;
  std::filesystem::path Output(const std::string& name) const;
  std::filesystem::path Cores() const;
  // Absolute. Where a job keeps its data for pytest-cov; its workers make it if they need it.
  std::filesystem::path Coverage(const std::string& entry, int job) const;
  std::filesystem::path Log() const { return path_ / "rankwatch.log"; }

  // Makes the caller the run's only coordinator while it holds the result. Throws InputError when
  // another is.
  Fd Claim() const;

  // For the coordinator: does as Replay, less the losses that it will make up for, and creates its
  // journal and the folder of Output.
  JournalWriter StartAttempt(Verdict& verdict) const;

  // Feeds every intact event to a new `verdict`, and tells it what is lost. Throws InputError for a
  // newer format, and for a merged run.
  JournalLosses Replay(Verdict& verdict) const;

  // From the journals alone.
  pb::Report ReadReport() const;

  // As WriteReportFiles, one process at a time.
  pb::Report WriteReports(const Verdict& verdict) const;

  // The same from the journals.
  pb::Report Rebuild() const;

  // Throws when `own`, a journal that was made here, is no longer: whatever has the folder's name
  // now is not this run's to write in.
  void CheckStillHolds(const JournalWriter& own) const;

 private:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path Journals() const { return path_ / "journals"; }
  JournalLosses Feed(const JournalSet& journals, Verdict& verdict) const;
  Fd LockReports() const;
  pb::Report Publish(const Verdict& verdict) const;

  std::filesystem::path path_;
};

}  // namespace rankwatch
