// Python's unittest, as `python -m unittest` or as a script or module that runs it.
#include "runner/framework/framework.h"
#include "runner/framework/framework_table.h"
#include "runner/framework/python.h"

namespace rankwatch {
namespace {

bool RunsUnittestItself(const pb::Entry& entry) {
  return entry.runs_module() && entry.pytest_word() < entry.command_size() &&
         entry.command(entry.pytest_word()).ends_with("unittest");
}

Framework::Exit ExplainUnittestExit(int code) {
  constexpr int kUsageError = 2;
  constexpr int kNoTestsRan = 5;  // From Python 3.12.
  if (code == kUsageError) return Framework::Exit::kRefusal;
  return code == kNoTestsRan ? Framework::Exit::kNoTests : Framework::Exit::kOther;
}

}  // namespace

// A script's arguments are its own, so its tests are singled out by rankwatch's --filter.
Framework Define(RowOf<Framework, pb::Framework::unittest> /*key*/) {
  return {.name = "unittest",
          .needs_starter = true,
          .is_python = true,
          .is_singled_out_by_filter = true,
          .has_dotted_ids = true,
          .may_run_more = [](const pb::Entry& entry) { return !RunsUnittestItself(entry); },
          .select_pending = SelectPendingInWorker,
          .select_retry = SelectRetryInWorker,
          .explain_exit = ExplainUnittestExit};
}

}  // namespace rankwatch
