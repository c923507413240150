#include "runner/verdict/hangs/stuck_rank.h"

#include <re2/re2.h>

#include "runner/stack/frames.h"
#include "runner/verdict/hangs/wait_graph_builder.h"

namespace rankwatch {
namespace {

bool IsLongInOneCall(const pb::Thread& thread, bool peer_failed) {
  // Calls that can take long with no peer missing.
  static const LazyRE2 kSlowByNature = {"MPI_(Init|Finalize|File|Comm_(spawn|connect|accept)).*"};
  constexpr double kAfterFailure = 3;
  constexpr double kOtherwise = 10;
  if (peer_failed) return thread.same_call_s() >= kAfterFailure;
  const std::string call = CommunicationCall(thread.native_stack());
  return thread.same_call_s() >= kOtherwise && thread.same_call_proven() &&
         call.starts_with("MPI_") && !RE2::FullMatch(call, *kSlowByNature);
}

}  // namespace

bool IsStuckInCommunication(const pb::Look& look, bool peer_failed) {
  const HangSnapshot snapshot(look);
  const WaitGraph waits = BuildWaitGraph(snapshot);
  bool stuck = false;
  for (const WaitEdge& edge : waits.Edges()) {
    const pb::Thread& thread = *edge.from.thread;
    if (IsLongInOneCall(thread, peer_failed)) {
      stuck = true;
    } else if (!edge.idle && thread.has_wait()) {  // A process that has just ended has none.
      return false;
    }
  }
  return stuck;
}

}  // namespace rankwatch
