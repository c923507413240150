#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "runner/witness/model/evidence_source.h"
#include "runner/witness/sources/nccl/nccl_pipe.h"
#include "runner/witness/sources/nccl/nccl_process.h"
#include "runner/witness/sources/nccl/nccl_tally.h"
#include "runner/witness/sources/nccl/stdout_relay.h"

namespace rankwatch {

// Records which NCCL each process has loaded, and the warnings that it logs.
//
// Where the user has not configured NCCL's log, it goes to a pipe of the witness. Otherwise it
// stays where it is and is read there: in the output, in the user's file, or in stdout's buffer.
// Whatever the settings, NCCL keeps its last warning in memory, which stands in for a log out of
// reach.
//
// A log knows nothing of tests. So pytest pauses before each result until all has been read; and
// GoogleTest, which cannot be paused, gets the log merged into its output, where the order is
// plain.
class NcclSource : public EvidenceSource {
 public:
  explicit NcclSource(Parts parts);

  void OnLaunch(int output) override;
  void Hear(std::string_view lines, const TrackedProcess& speaker) override;
  bool AtPause() override;
  int Descriptor() const override { return pipe_ ? pipe_->Descriptor() : -1; }
  void Read() override { ReadPipe(true); }
  void Tick() override;
  void BeforeTurn(const Session& session, Turn turn) override;
  void BeforeLook(pb::Look::Reason reason) override;
  void OnExit(const TrackedProcess& process, WaitStatus status) override;
  void OnGone(const TrackedProcess& process) override;
  void Finish() override;

 private:
  // Those of one batch of lines, so that each process is looked at once.
  struct Writer {
    ProcessRef process;  // Null if it is gone.
    std::optional<bool> expects_its_log;
  };
  using Writers = std::map<pid_t, Writer>;

  Writer& FindWriter(pid_t pid, Writers& writers);
  bool ExpectsItsLog(pid_t pid, Writers& writers);
  void ReadPipe(bool may_catch_up);
  void Relay(const NcclLine& line, Writers& writers);
  NcclProcess& Rescan(const TrackedProcess& process);
  void Examine(const TrackedProcess& process, bool may_catch_up = false);
  // `may_catch_up` is for when the tests run on meanwhile.
  void ExamineAll(bool may_catch_up = false);
  void Note(const NcclLine& line, const TrackedProcess& speaker, Writers& writers);
  void RecordLibrary(pid_t pid, const pb::Library& library);
  void RecordLibrariesAgain();
  bool AnyHasNccl() const;

  Parts parts_;
  std::optional<NcclPipe> pipe_;
  bool logs_in_gtest_output_ = false;
  std::map<pid_t, NcclProcess> processes_;
  NcclTally tally_;
  StdoutRelay relay_;
  pid_t last_relayed_ = 0;
  // These two know a line by its hash.
  std::multiset<size_t> unprinted_;  // Those that were noted, and may yet show in the output.
  std::map<size_t, int> depths_;     // How deep in tests each was first heard.
  Nanos next_scan_ = 0;
};

}  // namespace rankwatch
