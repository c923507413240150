#pragma once
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "runner/witness/model/evidence_source.h"
#include "runner/witness/sources/leftovers/claims.h"

namespace rankwatch {

// What a test has asked for and could not have: a port, a name in /dev/shm, another descriptor.
class Obstacles {
 public:
  Obstacles(const EvidenceSource::Context& context, const Claims& claims)
      : context_(context), claims_(claims) {}

  // A port, or a file that exists and has that `inode`.
  void NoteRequest(const ProcessRef& process, const ResourceRequest& request, std::uint64_t inode);
  void CountDescriptors(const Session& session);

  // For a test that fails, hangs or dies.
  void Record(const Session& session);
  void Forget(const Session& session) { wanted_.erase(&session); }

 private:
  struct Growth {
    std::uint64_t open = 0;
    std::map<std::string, std::uint64_t> by_test;
  };

  std::optional<pb::Obstacle> OfPort(const TrackedProcess& asker, int port) const;
  pb::Obstacle OfFile(const std::string& path, std::uint64_t inode) const;
  std::optional<pb::Obstacle> OfDescriptors(const Session& session);

  EvidenceSource::Context context_;
  const Claims& claims_;
  std::map<const Session*, std::vector<std::tuple<ProcessRef, ResourceRequest, std::uint64_t>>>
      wanted_;
  std::map<pid_t, Growth> descriptors_;
};

}  // namespace rankwatch
