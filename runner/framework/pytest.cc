#include "runner/framework/pytest.h"

#include <algorithm>
#include <cstdint>

#include "runner/framework/framework.h"

namespace rankwatch {
namespace {

void SelectPendingPytests(const JobTests& tests, pb::WorkerSpec& spec) {
  if (spec.entry().isolate()) spec.mutable_selection()->set_first_only(true);
  if (tests.done.empty() && tests.fatal_collectors.empty()) return;
  pb::Selection& selection = *spec.mutable_selection();
  selection.mutable_done()->Assign(tests.done.begin(), tests.done.end());
  selection.mutable_fatal_collectors()->Assign(tests.fatal_collectors.begin(),
                                               tests.fatal_collectors.end());
  for (const pb::TestName& test : tests.known) selection.add_collected(test.id());
}

void SelectPytestRetry(const JobTests& tests, const std::vector<std::string>& again,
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

void SingleOutPytest(const pb::Entry& entry, const pb::SessionStarted& session,
                     const std::vector<std::string>& tests, std::vector<std::string>& command) {
  if (!FrameworkWord(entry)) return;
  // Ids of installed packages are no paths.
  if (std::ranges::count(command, "--pyargs") > 0) {
    std::string names;
    for (const std::string& test : tests) {
      const std::string address = test.substr(0, test.find('['));
      if (const size_t scope = address.rfind("::"); scope != std::string::npos)
        names += (names.empty() ? "" : " or ") + address.substr(scope + 2);
    }
    if (!names.empty()) command.insert(command.end(), {"-k", names});
    return;
  }
  for (const std::string& argument : session.arguments()) {
    // pytest's own word, and those before it, stay.
    const auto first =
        command.rend() - std::clamp<std::int64_t>(entry.pytest_word() + 1L, 0, std::ssize(command));
    const auto word = std::find(command.rbegin(), first, argument);
    if (word != first) command.erase(std::next(word).base());
  }
  const std::string root = session.root().substr(0, session.root().find("::"));
  for (const std::string& test : tests)
    command.push_back(root.empty() || root == "." ? test : root + "/" + test);
}

Framework::Exit ExplainPytestExit(int code) {
  constexpr int kUsageError = 4;
  constexpr int kNoTestsCollected = 5;
  if (code == kUsageError) return Framework::Exit::kRefusal;
  return code == kNoTestsCollected ? Framework::Exit::kNoTests : Framework::Exit::kOther;
}

}  // namespace

Framework Define(RowOf<Framework, pb::Framework::pytest> /*key*/) {
  return {.name = "pytest",
          .is_python = true,
          .select_pending = SelectPendingPytests,
          .select_retry = SelectPytestRetry,
          .single_out = SingleOutPytest,
          .explain_exit = ExplainPytestExit};
}

}  // namespace rankwatch
