#include "runner/report/sections/test_sections.h"

#include "runner/report/text/stack_text.h"
#include "runner/stack/frames.h"

namespace rankwatch {

Section FollowersSection(const pb::Finding& finding, Detail /*detail*/) {
  Section section{.label = "followers",
                  .title = "Tests that follow from it",
                  .brief_rows = 4,
                  .after_stacks = true};
  section.rows.assign(finding.followers().begin(), finding.followers().end());
  return section;
}

Section EvidenceSectionOfTest(const pb::TestResult& test) {
  return {.label = "evidence",
          .rows = {test.evidence().begin(), test.evidence().end()},
          .brief_rows = 8};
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

}  // namespace rankwatch
