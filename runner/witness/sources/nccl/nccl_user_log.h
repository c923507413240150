#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runner/os/fd.h"
#include "runner/witness/sources/nccl/nccl_line.h"

namespace rankwatch {

// Reads, from outside one living process, the NCCL log that its user has configured.
class NcclUserLog {
 public:
  explicit NcclUserLog(pid_t pid) : pid_(pid) {}

  // Call when it may run another program.
  void ForgetProgram() { stdout_ = 0; }

  // The new warnings in the file that its own NCCL_DEBUG_FILE names.
  std::vector<NcclLine> ReadOwnFile();

  // The new ones that wait in the buffer of its stdout, which NCCL does not flush.
  std::vector<NcclLine> ReadStdoutBuffer();

  // Set once if the last such reading met a line whose first half a full buffer had let through.
  std::optional<std::string> TakeCutHalf() { return std::exchange(new_cut_half_, std::nullopt); }

  // Whether it has an NCCL_DEBUG of its own, and yet logs to the witness's pipe.
  bool DivertsOwnLog();

 private:
  std::optional<std::string> Variable(const std::string& name);
  void FindCLibrary();

  pid_t pid_;
  std::uint64_t environ_ = 0;
  std::uint64_t stdout_ = 0;
  std::string buffered_;
  std::string cut_half_;
  std::optional<std::string> new_cut_half_;
  Fd file_;
  std::uint64_t file_read_ = 0;
  std::optional<bool> diverts_own_log_;
};

}  // namespace rankwatch
