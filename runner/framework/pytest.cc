#include <algorithm>
#include <cstdint>

#include "runner/framework/framework.h"
#include "runner/framework/python.h"

namespace rankwatch {
namespace {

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
          .select_pending = SelectPendingInWorker,
          .select_retry = SelectRetryInWorker,
          .single_out = SingleOutPytest,
          .explain_exit = ExplainPytestExit};
}

}  // namespace rankwatch
