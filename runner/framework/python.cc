#include "runner/framework/python.h"

namespace rankwatch {

void SelectPendingInWorker(const JobTests& tests, pb::WorkerSpec& spec) {
  if (spec.entry().isolate()) spec.mutable_selection()->set_first_only(true);
  if (tests.done.empty() && tests.fatal_collectors.empty()) return;
  pb::Selection& selection = *spec.mutable_selection();
  selection.mutable_done()->Assign(tests.done.begin(), tests.done.end());
  selection.mutable_fatal_collectors()->Assign(tests.fatal_collectors.begin(),
                                               tests.fatal_collectors.end());
  for (const pb::TestName& test : tests.known) selection.add_collected(test.id());
}

void SelectRetryInWorker(const JobTests& tests, const std::vector<std::string>& again,
                         pb::WorkerSpec& spec) {
  spec.mutable_entry()->mutable_only()->Assign(again.begin(), again.end());
  pb::Selection& selection = *spec.mutable_selection();
  if (again.size() > 1) selection.mutable_order()->Assign(again.begin(), again.end());
  selection.mutable_fatal_collectors()->Assign(tests.fatal_collectors.begin(),
                                               tests.fatal_collectors.end());
  // The earlier ids give back those that are new in each process. A resumed job lacks some.
  if (tests.resumed) return;
  for (const pb::TestName& name : tests.known) selection.add_collected(name.id());
}

}  // namespace rankwatch
