#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/witness/sources/loaded_libraries.h"
#include "runner/witness/sources/nccl/nccl_line.h"

namespace rankwatch {

// NCCL keeps this many bytes of its last warning.
inline constexpr size_t kNcclLastErrorSize = 1024;

// Reads from one living process's memory which copies of NCCL it has, and the last warning of each.
class NcclMemory {
 public:
  explicit NcclMemory(pid_t pid) : pid_(pid) {}

  struct Change {
    std::vector<pb::Library> loaded;
    bool inherited = false;  // It has a last warning from its parent, by a fork.
  };

  // Empty unless its code has changed since the last call. `parent` may be null.
  std::optional<Change> Rescan(const NcclMemory* parent);

  const std::vector<LoadedLibrary>& Libraries() const { return libraries_; }
  bool HasNccl() const;

  // The copy of NCCL that logged a warning; empty when that cannot be told.
  std::optional<pb::Library> Author(const NcclLine& warning) const;

  // False when NCCL has never warned in it.
  bool MayHaveWarned() const;

  // Each copy's last warning, if it has changed since the last call.
  std::vector<pb::NcclWarning> TakeLastErrors();

 private:
  std::string LastError(const LoadedLibrary& copy) const;

  pid_t pid_;
  std::uint64_t code_kib_ = 0;
  std::vector<LoadedLibrary> libraries_;
  std::map<std::uint64_t, std::string> last_errors_;  // As last taken, by their address.
};

}  // namespace rankwatch
