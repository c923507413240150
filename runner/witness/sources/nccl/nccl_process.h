#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/os/fd.h"
#include "runner/witness/sources/loaded_libraries.h"
#include "runner/witness/sources/nccl/nccl_line.h"

namespace rankwatch {

// What can be learnt of NCCL from one living process, by reading it from outside.
class NcclProcess {
 public:
  explicit NcclProcess(pid_t pid) : pid_(pid) {}

  // Returns the libraries that it has loaded since the last call. `parent`, if any, may have left
  // it a last warning by a fork.
  std::vector<pb::Library> Rescan(const NcclProcess* parent);

  const std::vector<LoadedLibrary>& Libraries() const { return libraries_; }
  bool HasNccl() const;

  // The copy of NCCL that logged a warning; empty when that cannot be told.
  std::optional<pb::Library> Author(const NcclLine& warning) const;

  // Takes note of a warning from a log. False if it was already taken from memory.
  bool Logged(const NcclLine& warning);

  // False when NCCL has never warned in it.
  bool MayHaveWarned() const;

  // The new warnings in the file that its own NCCL_DEBUG_FILE names.
  std::vector<NcclLine> ReadOwnFile();

  // The new ones that wait in the buffer of its stdout, which NCCL does not flush.
  std::vector<NcclLine> ReadStdoutBuffer();

  // Whether a line of the output begins with the half that a full buffer let through. The whole
  // line has been read already.
  bool IsRestOfCutLine(const NcclLine& line);

  // Each copy's last warning, if it is new and no log has shown it.
  std::vector<pb::NcclWarning> TakeUnlogged();

  // Whether it has an NCCL_DEBUG of its own, and yet logs to the witness's pipe.
  bool DivertsOwnLog();

 private:
  std::string LastError(const LoadedLibrary& copy) const;
  std::optional<std::string> Variable(const std::string& name);
  void FindCLibrary();

  pid_t pid_;
  std::uint64_t code_kib_ = 0;
  std::vector<LoadedLibrary> libraries_;
  std::map<std::uint64_t, std::string> last_errors_;  // As last taken, by their address.
  std::set<std::string> logged_;
  std::string unlogged_;

  std::uint64_t environ_ = 0;
  std::uint64_t stdout_ = 0;
  std::string buffered_;
  std::string cut_half_;
  bool cut_half_unheard_ = false;
  Fd file_;
  std::uint64_t file_read_ = 0;
  std::optional<bool> diverts_own_log_;
};

}  // namespace rankwatch
