#include "runner/verdict/findings/recorded_evidence.h"

#include <algorithm>

#include "runner/verdict/collectives/absence.h"
#include "runner/verdict/collectives/kv_allocations.h"

namespace rankwatch {

void AddKvAllocations(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  const std::vector<pb::KvAllocation> allocations = KvAllocationsBefore(gang, root);
  finding.mutable_kv_allocations()->Assign(allocations.begin(), allocations.end());
}

void AddAbsences(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  const std::vector<Communicator> communicators = CommunicatorsOf(gang, &root);
  int room = 3;
  for (const Absence& absence : AbsencesOf(communicators, root)) {
    const bool of_root = std::ranges::any_of(absence.absent, [&](const Participant* one) {
      return one->worker == root.worker && one->pid == root.process.pid();
    });
    if ((of_root || root.IsHang()) && room-- > 0) finding.add_evidence(absence.Phrase());
  }
}

void AddTraces(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  const pb::Recording* recording = RecordingAt(gang, root);
  if (!recording) return;
  if (finding.collectives().empty()) *finding.mutable_collectives() = recording->collectives();
  *finding.mutable_marks() = recording->marks();
  if (!recording->has_kv()) return;
  *finding.mutable_kv_trace() = recording->kv();
  const std::string trouble = KvTroublePhrase(recording->kv(), root.time);
  if (!trouble.empty()) finding.add_evidence(trouble);
  if (root.diagnosis.cause == pb::Cause::host_oom)
    *finding.mutable_summary() += KvMomentPhrase(recording->kv(), root.time);
}

}  // namespace rankwatch
