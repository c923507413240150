#include "runner/witness/model/cleanup_helpers.h"

#include <re2/re2.h>

#include <algorithm>

#include "runner/os/proc.h"

namespace rankwatch {

bool IsCleanupHelper(pid_t pid) {
  // Those of multiprocessing and of joblib's loky, and PyTorch's.
  static const LazyRE2 kWord = {
      R"((?s)(import sys; .*)?from [\w.]+\.(resource|semaphore)_tracker import main;.*|(.*/)?torch_shm_manager)"};
  return std::ranges::any_of(ReadWords(pid, "cmdline"),
                             [](const std::string& word) { return RE2::FullMatch(word, *kWord); });
}

}  // namespace rankwatch
