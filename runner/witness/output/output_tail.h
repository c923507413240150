#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/stack/faulthandler_text.h"
#include "runner/witness/model/agent_link.h"
#include "runner/witness/model/evidence_source.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/output/kv_log.h"
#include "runner/witness/output/log_files.h"
#include "runner/witness/output/own_lines.h"
#include "runner/witness/output/recent_bytes.h"

namespace rankwatch {

// Follows what a worker's processes print, wherever it goes, and records the KV-cache lines in it.
class OutputTail {
 public:
  // `sources` get each whole line.
  OutputTail(const pb::WorkerSpec& spec, const ProcessTree& tree, AgentLink& agent_link,
             const EvidenceSources& sources)
      : tree_(tree),
        agent_link_(agent_link),
        streams_(spec.streams()),
        kv_(spec, agent_link),
        own_lines_(spec, tree),
        sources_(sources) {}

  // Adds to the worker's log in the run folder.
  void PassOn(std::string_view bytes);

  // What the worker wrote to its own stdout and stderr, while `process` ran the innermost test.
  void HearWorker(std::string_view bytes, const TrackedProcess& process);
  LineBuffer& Worker() { return worker_; }

  // What pytest captured in a session of `process`.
  void HearCaptured(std::string_view bytes, Session& session, const TrackedProcess& process);

  LogFiles& Files() { return log_files_; }
  void ReadLogFiles();
  // Reads the process's own files too, and learns what the prefixes so far call each process.
  void CatchUpWith(const TrackedProcess& process);

  // The end of all that was heard since the last call, and how much was heard in all.
  std::string TakeRecent() {
    own_lines_.Sort();
    return recent_.Take();
  }
  std::uint64_t HeardBytes() const { return heard_bytes_; }

  // The end of the output that concerns a process, its own log files included while it exists.
  // It has about kMostWords bytes at most, and a cut is marked.
  static constexpr size_t kMostWords = 8 * 1024UL;
  std::string Of(const TrackedProcess& process);
  std::string OfWorker();
  // Only the lines that have its prefix or are in its own files; mostly none.
  std::string OnlyOf(const TrackedProcess& process);

  // Makes the folder in which Python processes keep a file for faulthandler, named by their pid.
  void CollectDumpsIn(const std::filesystem::path& folder);

  // The processes that have such a file.
  std::vector<pid_t> DumpOwners() const;

  // The traceback in a process's file, which is then removed.
  std::optional<FaulthandlerDump> TakeDump(pid_t pid);

  // The same, or else one that the worker has printed since the last call.
  std::optional<FaulthandlerDump> FindDump(pid_t pid);

 private:
  void HearLines(std::string_view lines, const TrackedProcess& process);
  void NoteBytes(std::string_view bytes);

  const ProcessTree& tree_;
  AgentLink& agent_link_;
  bool streams_;
  KvLog kv_;
  OwnLines own_lines_;
  LogFiles log_files_{tree_};
  RecentBytes recent_;
  std::uint64_t heard_bytes_ = 0;
  const EvidenceSources& sources_;
  pb::Notice passed_on_;  // Kept for its buffer.
  LineBuffer worker_;
  size_t worker_bytes_since_dump_ = 0;
  std::filesystem::path dumps_;
};

}  // namespace rankwatch
