// GoogleTest, stock or with rankwatch's listener.

#include "runner/framework/framework.h"

namespace rankwatch {
namespace {

void SelectPendingGtests(const JobTests& tests, pb::WorkerSpec& spec) {
  const bool one_by_one = RunsOneByOne(spec.entry());

  spec.set_listing(!tests.collected);

  spec.set_unfiltered(tests.launches == 1 && spec.entry().ranks() == 1 && !spec.has_selection() &&
                      !tests.resumed && !one_by_one);
  for (const std::string_view id : tests.known.All()) {
    if (tests.IsPending(id)) spec.add_known_tests(std::string(id));
    if (one_by_one && !spec.known_tests().empty()) break;
  }
}

void SelectGtestRetry(const JobTests& /*tests*/, const std::vector<std::string>& again,
                      pb::WorkerSpec& spec) {
  spec.mutable_known_tests()->Add(again.begin(), again.end());
}

void SingleOutGtest(const pb::Entry& /*entry*/, const pb::SessionStarted& /*session*/,
                    const std::vector<std::string>& tests, std::vector<std::string>& command) {
  std::erase_if(command,
                [](const std::string& word) { return word.starts_with("--gtest_filter="); });
  command.emplace_back("--gtest_filter=");
  for (const std::string& test : tests) command.back() += (&test == tests.data() ? "" : ":") + test;
}

}  // namespace

Framework Define(RowOf<Framework, pb::Framework::gtest> /*key*/) {
  return {.name = "GoogleTest",
          .lists_first = true,
          .needs_stdout = true,
          .is_native = true,
          .can_pause = [](const pb::Entry& entry) { return entry.listens(); },
          .select_pending = SelectPendingGtests,
          .select_retry = SelectGtestRetry,
          .single_out = SingleOutGtest};
}

}  // namespace rankwatch
