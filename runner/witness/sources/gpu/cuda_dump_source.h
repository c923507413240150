#pragma once

#include <filesystem>
#include <string>

#include "runner/os/fd.h"
#include "runner/witness/model/evidence_source.h"

namespace rankwatch {

// For --cuda-dump: has the driver write a lightweight core dump when a kernel faults, records what
// it tells, and keeps it among the run's cores while those of its kind fit a budget.
class CudaDumpSource : public EvidenceSource {
 public:
  // Throws when the folder of cores cannot be made.
  explicit CudaDumpSource(Parts parts);

  int Descriptor() const override { return changes_.Get(); }
  void Read() override;
  bool AtPause() override;
  void BeforeTurn(const Session& session, Turn turn) override;
  void Finish() override;

 private:
  void CollectClosed();
  void Collect(const std::string& name);

  Parts parts_;
  std::filesystem::path folder_;
  std::string prefix_;  // Of this worker's files while the driver writes them. A pid follows.
  Fd changes_;
};

}  // namespace rankwatch
