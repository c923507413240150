#include "runner/report/sections/test_sections.h"

#include <fmt/format.h>

#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"
#include "runner/stack/frames.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string LeftoverPhrase(const pb::Leftover& left) {
  switch (left.kind()) {
    case pb::Leftover::process:
      return fmt::format("pid {} ({})", left.pid(), left.name());
    case pb::Leftover::port:
      return fmt::format("a listener on {} in pid {}", left.name(), left.pid());
    case pb::Leftover::gpu_memory:
      return fmt::format("{} of GPU memory in pid {}", BytesPhrase(left.bytes()), left.pid());
    case pb::Leftover::thread:
      return "the thread " + left.name();
    default:
      return fmt::format("{} ({})", left.name(), BytesPhrase(left.bytes()));
  }
}

}  // namespace

Section FollowersSection(const pb::Finding& finding, Detail /*detail*/) {
  Section section{.label = "followers",
                  .title = "Tests that follow from it",
                  .brief_rows = 4,
                  .after_stacks = true};
  section.rows.assign(finding.followers().begin(), finding.followers().end());
  return section;
}

Section InfrastructureSection(const pb::Finding& finding, Detail /*detail*/) {
  Section section{.label = "blame", .title = "Blame"};
  if (finding.infrastructure())
    section.rows = {"the infrastructure, for " + finding.infrastructure_reason()};
  return section;
}

Section HistorySection(const pb::Finding& finding, Detail /*detail*/) {
  Section section{.label = "history", .title = "History"};
  const pb::Sighting& seen = finding.history();
  const std::string runs = Counted(seen.of_runs(), "earlier run");
  if (seen.runs() > 0) {
    const std::string labels = LabelsPhrase(seen.labels());
    section.rows = {fmt::format("seen before, in {} of {}, since {} ({}{})", seen.runs(), runs,
                                seen.first_started(), seen.first_run(),
                                labels.empty() ? "" : ", " + labels)};
  } else if (finding.has_history()) {
    section.rows = {seen.of_runs() > 0 ? "new: not seen in " + runs : "there is no earlier run"};
  }
  return section;
}

Section EvidenceSectionOfTest(const pb::TestResult& test) {
  Section section{.label = "evidence",
                  .rows = {test.evidence().begin(), test.evidence().end()},
                  .brief_rows = 8};
  if (!test.infrastructure_reason().empty())
    section.rows.insert(section.rows.begin(),
                        "blamed on the infrastructure, for " + test.infrastructure_reason());
  return section;
}

Section StacksSectionOfTest(const pb::TestResult& test) {
  Section section{.label = "stacks", .brief_rows = 16};
  for (const pb::StackGroup& group : test.stacks()) {
    // A Python process's native frames are mostly the interpreter's.
    const bool is_python = !group.python_stack().empty();
    const std::vector<pb::Frame> own = OwnNativeFrames(group.native_stack());
    const std::vector<pb::Frame> python = OwnPythonFrames(group.python_stack());
    section.rows.push_back(group.summary() +
                           (group.waits_on().empty() ? "" : ", waiting on " + group.waits_on()));
    std::string stacks =
        StacksText(is_python ? Frames(own.begin(), own.end()) : group.native_stack(),
                   {python.begin(), python.end()});
    if (stacks.ends_with('\n')) stacks.pop_back();
    if (!stacks.empty()) section.rows.push_back(std::move(stacks));
  }
  return section;
}

Section LeftoversSectionOfTest(const pb::TestResult& test) {
  Section section{.label = "left", .brief_rows = 4};
  for (const pb::Leftover& left : test.left_behind()) {
    section.rows.push_back(LeftoverPhrase(left) +
                           (left.fixture().empty() ? "" : ", from the fixture " + left.fixture()) +
                           (left.cleaned() ? " (cleaned up)" : ""));
  }
  return section;
}

}  // namespace rankwatch
