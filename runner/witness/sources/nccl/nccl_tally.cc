#include "runner/witness/sources/nccl/nccl_tally.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/witness/model/marked_cut.h"

namespace rankwatch {

void NcclTally::Add(pb::NcclWarning warning, const pb::Whereabouts& where) {
  constexpr size_t kMostOfATest = 128;
  constexpr size_t kMostTests = 64;
  constexpr size_t kLongest = 1100;
  if (tests_.size() > kMostTests) {
    Flush();
    tests_.erase(std::ranges::min_element(tests_, {},
                                          [](const auto& test) { return test.second.last_time; }));
  }
  Test& test = tests_[fmt::format("{}", fmt::join(where.tests(), "\n"))];
  test.last_time = agent_link_.Now();
  warning.set_text(MarkedHead(warning.text(), kLongest));
  const std::tuple key(warning.pid(), warning.text(), warning.library().path());
  if (test.counts.contains(key)) {
    ++test.counts[key].unrecorded;
  } else if (test.counts.size() < kMostOfATest) {
    pb::Event& event = test.counts[key].event;
    *event.mutable_nccl_logged()->add_warnings() = std::move(warning);
    *event.mutable_nccl_logged()->mutable_whereabouts() = where;
    agent_link_.Record(event);
  }
}

void NcclTally::Flush() {
  for (auto& [name, test] : tests_) {
    for (auto& [key, count] : test.counts) {
      if (count.unrecorded == 0) continue;
      count.event.mutable_nccl_logged()->mutable_warnings(0)->set_repeats(
          std::exchange(count.unrecorded, 0) - 1);
      agent_link_.Record(count.event);
    }
  }
}

}  // namespace rankwatch
