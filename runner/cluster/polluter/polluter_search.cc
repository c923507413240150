#include "runner/cluster/polluter/polluter_search.h"

#include <algorithm>
#include <numeric>

namespace rankwatch {

PolluterSearch::Result PolluterSearch::Find(int earlier_count, const std::vector<int>& suspects) {
  constexpr int kLeastTries = 4;
  Trial all(earlier_count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Trial> trials = {{}};
  for (const int suspect : suspects) {
    if (std::ssize(trials) <= std::max(1, slots_ / 4)) trials.push_back({suspect});
  }
  std::ranges::move(Parts(all, slots_ - static_cast<int>(trials.size())),
                    std::back_inserter(trials));
  const size_t red = FirstRed(trials);
  if (red == 0 && slots_ > 1 && CountReds({}, 1) == 0) {
    // A neighbour has disturbed it, through a port or a file.
    slots_ = 1;
    return Find(earlier_count, suspects);
  }
  if (red == 0) {
    slots_ = 1;  // Copies of the victim could fight over its port.
    return {CountReds({}, kLeastTries) == kLeastTries ? pb::PolluterResult::fails_alone
                                                      : pb::PolluterResult::too_seldom};
  }
  const std::vector<Trial> whole(kLeastTries, all);
  if (red == trials.size() && (all.empty() || FirstRed(whole) == whole.size())) return {};
  Narrow(red < trials.size() ? trials[red] : all);
  return Confirm(true);
}

size_t PolluterSearch::FirstRed(const std::vector<Trial>& trials) {
  for (size_t start = 0; start < trials.size(); start += slots_) {
    const auto first = trials.begin() + start;
    const std::vector<bool> reds =
        round_({first, first + std::min<size_t>(slots_, trials.size() - start)});
    if (const auto red = std::ranges::find(reds, true); red != reds.end())
      return start + (red - reds.begin());
  }
  return trials.size();
}

int PolluterSearch::CountReds(const Trial& trial, int copies) {
  int reds = 0;

  for (; copies > 0; copies -= slots_)
    reds += static_cast<int>(
        std::ranges::count(round_(std::vector(std::min(copies, slots_), trial)), true));
  return reds;
}

std::vector<PolluterSearch::Trial> PolluterSearch::Parts(const Trial& tests, int count) const {
  const size_t parts = std::min<size_t>(std::max(count, 2), tests.size());
  std::vector<Trial> trials;
  trials.reserve(parts);
  for (size_t part = 0; part < parts; ++part)
    trials.push_back(WithNeeded({tests.begin() + (tests.size() * part / parts),
                                 tests.begin() + (tests.size() * (part + 1) / parts)}));
  return trials;
}

PolluterSearch::Trial PolluterSearch::WithNeeded(Trial tests) const {
  tests.insert(tests.end(), needed_.begin(), needed_.end());
  return tests;
}

// The victim fails behind `candidates` and those needed, and not behind those needed alone.
void PolluterSearch::Narrow(Trial candidates) {
  while (candidates.size() > 1) {
    const std::vector<Trial> parts = Parts(candidates, slots_);
    if (const size_t red = FirstRed(parts); red < parts.size()) {
      candidates.assign(parts[red].begin(), parts[red].end() - std::ssize(needed_));
      continue;
    }
    // It takes tests of several parts. The shortest start that is enough ends with one of them.
    size_t too_short = 0;
    size_t enough = candidates.size();
    while (enough - too_short > 1) {
      const size_t count = std::min<size_t>(slots_, enough - too_short - 1);
      std::vector<size_t> lengths;
      std::vector<Trial> starts;
      for (size_t step = 1; step <= count; ++step) {
        lengths.push_back(too_short + ((enough - too_short) * step / (count + 1)));
        starts.push_back(WithNeeded({candidates.begin(), candidates.begin() + lengths.back()}));
      }
      const size_t red = FirstRed(starts);
      if (red < count) enough = lengths[red];
      if (red > 0) too_short = lengths[red - 1];
    }
    needed_.insert(needed_.begin(), candidates[enough - 1]);
    candidates.resize(enough - 1);
    if (FirstRed({needed_}) == 0) return;
  }
  needed_ = WithNeeded(candidates);
}

PolluterSearch::Result PolluterSearch::Confirm(bool may_be_lasting) {
  const int copies = std::max(slots_, 8);
  const int reds = CountReds(needed_, copies);
  const bool is_steady = 8 * reds >= 7 * copies;
  const int reds_alone = is_steady ? CountReds({}, copies) : 0;
  if (is_steady && reds_alone == 0) return {pb::PolluterResult::found, needed_};
  if (slots_ == 1)
    return {reds_alone == copies && may_be_lasting ? pb::PolluterResult::lasting_state
                                                   : pb::PolluterResult::too_seldom};
  slots_ = 1;  // The copies may have disturbed each other.
  return Confirm(reds_alone == copies);
}

}  // namespace rankwatch
