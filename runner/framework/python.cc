#include "runner/framework/python.h"

namespace rankwatch {
namespace {

void CopyIds(const StringTable& ids, google::protobuf::RepeatedPtrField<std::string>& to) {
  for (const std::string_view id : ids.All()) to.Add(std::string(id));
}

}  // namespace

void SelectPendingInWorker(const JobTests& tests, pb::WorkerSpec& spec) {
  if (spec.entry().isolate()) spec.mutable_selection()->set_first_only(true);
  if (tests.done.empty() && tests.fatal_collectors.empty()) return;
  pb::Selection& selection = *spec.mutable_selection();
  CopyIds(tests.done, *selection.mutable_done());
  CopyIds(tests.fatal_collectors, *selection.mutable_fatal_collectors());
  CopyIds(tests.known, *selection.mutable_collected());
}

void SelectRetryInWorker(const JobTests& tests, const std::vector<std::string>& again,
                         pb::WorkerSpec& spec) {
  spec.mutable_entry()->mutable_only()->Assign(again.begin(), again.end());
  pb::Selection& selection = *spec.mutable_selection();
  if (again.size() > 1) selection.mutable_order()->Assign(again.begin(), again.end());
  CopyIds(tests.fatal_collectors, *selection.mutable_fatal_collectors());
  // The earlier ids give back those that are new in each process. A resumed job lacks some.
  if (!tests.resumed) CopyIds(tests.known, *selection.mutable_collected());
}

}  // namespace rankwatch
