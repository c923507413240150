#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "runner/os/fd.h"
#include "runner/os/folder_watch.h"
#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// For --cuda-dump: has the driver write a lightweight core dump when a kernel faults, records what
// it tells, and keeps it among the run's cores while those of its kind fit a budget.
class CudaDumpSource : public EvidenceSource {
 public:
  // Throws when the folder of cores cannot be made.
  explicit CudaDumpSource(Context context);

  int Descriptor() const override { return changes_.Descriptor(); }
  bool Collect(bool periodic) override;
  void Record() override;
  void OnTestEdge(TestEdge edge, const Session& session) override;
  void PrepareLastLook() override;
  bool IsPreparingLook() const override { return !requested_.empty(); }
  bool WantsEveryPause() const override { return true; }
  void Finish() override;

 private:
  void RecordDump(const std::string& name);

  Context context_;
  std::filesystem::path folder_;
  std::string prefix_;  // Of this worker's files while the driver writes them. A pid follows.
  FolderWatch changes_;
  std::set<pid_t> requested_;        // Those whose dump was asked for, and has not come.
  std::vector<std::string> closed_;  // Names, not recorded yet.
};

std::unique_ptr<EvidenceSource> MakeCudaDumpSource(const EvidenceSource::Context& context);

}  // namespace rankwatch
