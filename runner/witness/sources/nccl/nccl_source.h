#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "runner/witness/model/evidence_source.h"
#include "runner/witness/sources/nccl/nccl_duplicates.h"
#include "runner/witness/sources/nccl/nccl_memory.h"
#include "runner/witness/sources/nccl/nccl_pipe.h"
#include "runner/witness/sources/nccl/nccl_tally.h"
#include "runner/witness/sources/nccl/nccl_user_log.h"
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
  explicit NcclSource(Context context);

  int Descriptor() const override { return pipe_ ? pipe_->Descriptor() : -1; }
  bool Collect(bool periodic) override;
  void Record() override;
  void OnOutput(std::string_view lines, const TrackedProcess& speaker) override;
  void OnTestEdge(TestEdge edge, const Session& session) override;
  bool WantsEveryPause() const override { return AnyHasNccl(); }
  void OnProcess(const ProcessEvent& event) override;
  void Finish() override;

 private:
  struct Readers {
    explicit Readers(pid_t pid) : memory(pid), user_log(pid) {}

    NcclMemory memory;
    NcclUserLog user_log;
  };

  // What was collected from one process.
  struct Reading {
    ProcessRef process;
    std::vector<NcclLine> logged;
    std::vector<pb::NcclWarning> last_errors;
  };

  // Those of one batch of lines, so that each process is looked at once.
  struct Writer {
    ProcessRef process;  // Null if it is gone.
    std::optional<bool> expects_its_log;
  };
  using Writers = std::map<pid_t, Writer>;

  void MergeLogInto(int output);
  void OnExit(const ProcessEvent& exit);
  void OnGone(const TrackedProcess& process);

  // These only collect.
  Readers& Rescan(const TrackedProcess& process);
  void ReadPipe();
  void ReadProcess(const ProcessRef& process);
  void ReadAll();

  void RecordAllNow();
  Writer& FindWriter(pid_t pid, Writers& writers);
  bool ExpectsItsLog(pid_t pid, Writers& writers);
  void Relay(const NcclLine& line, Writers& writers);
  void Note(const NcclLine& line, const TrackedProcess& speaker, Writers& writers);
  void RecordLibrary(pid_t pid, const pb::Library& library);
  void RecordNewLibraries();
  void RecordLibrariesAgain();
  bool AnyHasNccl() const;

  Context context_;
  std::optional<NcclPipe> pipe_;
  bool logs_in_test_output_ = false;
  std::map<pid_t, Readers> processes_;
  NcclDuplicates duplicates_;
  NcclTally tally_;
  StdoutRelay relay_;
  pid_t last_relayed_ = 0;
  Nanos next_scan_ = 0;

  // Collected, and not recorded yet.
  std::vector<std::pair<pid_t, pb::Library>> new_libraries_;
  std::vector<NcclLine> piped_;
  std::vector<Reading> readings_;
  bool has_read_all_ = false;
};

std::unique_ptr<EvidenceSource> MakeNcclSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
