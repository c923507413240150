#include "runner/framework/framework.h"

namespace rankwatch {

const Framework& FrameworkOf(const pb::Entry& entry) {
  return RowFor<Framework>(entry.framework());
}

std::vector<std::string> FrameworkChoices() {
  std::vector<std::string> names;
  names.reserve(pb::Framework::Value_ARRAYSIZE);
  for (int value = 0; value < pb::Framework::Value_ARRAYSIZE; ++value)
    names.push_back(pb::Framework::Value_Name(value));
  return names;
}

std::optional<size_t> FrameworkWord(const pb::Entry& entry) {
  const bool hidden = entry.wrapped() && entry.pytest_word() == 0;
  if (hidden || !FrameworkOf(entry).has_tests) return std::nullopt;
  return entry.pytest_word();
}

bool IsScripted(const pb::Entry& entry) {
  const Framework& framework = FrameworkOf(entry);
  return framework.Collects() && (!FrameworkWord(entry) || framework.may_run_more(entry));
}

bool RunsOneByOne(const pb::Entry& entry) {
  return entry.isolate() || (entry.ranks() > 1 && !FrameworkOf(entry).can_pause(entry));
}

}  // namespace rankwatch
