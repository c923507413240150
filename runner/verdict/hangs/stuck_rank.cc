#include "runner/verdict/hangs/stuck_rank.h"

#include <re2/re2.h>

#include "runner/stack/frames.h"

namespace rankwatch {

bool IsStuckInCommunication(const pb::Look& look, bool peer_failed) {
  // Calls that can take long with no peer missing.
  static const LazyRE2 kSlowByNature = {"MPI_(Init|Finalize|File|Comm_(spawn|connect|accept)).*"};
  constexpr double kAfterFailure = 3;
  constexpr double kOtherwise = 10;
  bool stuck = false;
  for (const pb::Process& process : look.processes()) {
    for (const pb::Thread& thread : process.threads()) {
      const std::string call = CommunicationCall(thread.native_stack());
      const bool beyond_doubt = thread.same_call_s() >= kOtherwise && thread.same_call_proven() &&
                                call.starts_with("MPI_") && !RE2::FullMatch(call, *kSlowByNature);
      const pb::Wait::Kind kind = thread.wait().kind();
      if (peer_failed ? thread.same_call_s() >= kAfterFailure : beyond_doubt) {
        stuck = true;
      } else if (kind != pb::Wait::CHILD && kind != pb::Wait::PIPE_READ && kind != pb::Wait::POLL) {
        return false;
      }
    }
  }
  return stuck;
}

}  // namespace rankwatch
