#pragma once
#include <map>
#include <string>
#include <string_view>

#include "proto/control.pb.h"
#include "runner/stack/log_prefixes.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/output/recent_bytes.h"

namespace rankwatch {

// Sorts the lines of a shared log by the pids in their prefixes.
class OwnLines {
 public:
  OwnLines(const pb::WorkerSpec& spec, const ProcessTree& tree)
      : prefixes_(spec.log_patterns()), tree_(tree) {}

  void Hear(std::string_view lines) { unsorted_.Add(lines); }

  // Call about once a second. It also gives processes their `log_name` and `log_rank`.
  void Sort();

  bool Has(pid_t pid) const { return of_pid_.contains(pid); }

  // `text` without the lines of other processes. The process's last lines come first if `text` has
  // none of them. All of `text` if the process uses no prefix.
  std::string Narrowed(std::string_view text, pid_t pid) const;

 private:
  int PidOf(std::string_view line) const;

  LogPrefixes prefixes_;
  const ProcessTree& tree_;
  RecentBytes unsorted_;
  std::map<pid_t, std::string> of_pid_;
};

}  // namespace rankwatch
