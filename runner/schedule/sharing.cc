#include "runner/schedule/sharing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "runner/schedule/test_costs.h"

namespace rankwatch {

namespace {

// Tests that are best kept together: one that has no fixture of its own, or all that have the same
// costliest one. Those with equal fixtures are neighbours, and the longest come first.
struct Bundle {
  std::vector<int> tests;
  Cost cost = 0;
};

struct Workload {
  std::vector<TestCost> tests;
  std::vector<Cost> fixtures;
  std::vector<Cost> loads;  // One for each part.
};

// One try at a division.
class Packing {
 public:
  explicit Packing(const Workload& work) : work_(work), parts_(work.tests.size()) {
    for (int part = 0; const Cost load : work.loads) by_load_.emplace(load, part++);
  }

  // Puts the bundle in the part that has least to do. What would take that past `target` goes on to
  // the next, which pays for the fixtures again.
  void Add(Bundle bundle, Cost target) {
    while (!bundle.tests.empty()) {
      auto lightest = by_load_.extract(by_load_.begin());
      auto& [load, part] = lightest.value();
      std::vector<int> rest;
      for (const int test : bundle.tests) {
        const Cost more = CostIn(part, test);
        if (test != bundle.tests.front() && load + more > target) {
          rest.push_back(test);
          continue;
        }
        load += more;
        parts_[test] = part;
        for (const int fixture : work_.tests[test].fixtures) paid_.emplace(part, fixture);
      }

      // Even the lightest part is full, so the target is missed. This keeps the try short.
      if (load > target) target = load + (load / 100);
      by_load_.insert(std::move(lightest));
      bundle.tests = std::move(rest);
    }
  }

  Cost Longest() const { return by_load_.rbegin()->first; }
  const std::vector<int>& Parts() const { return parts_; }

 private:
  Cost CostIn(int part, int test) const {
    Cost cost = work_.tests[test].own;
    for (const int fixture : work_.tests[test].fixtures)
      cost += paid_.contains({part, fixture}) ? 0 : work_.fixtures[fixture];
    return cost;
  }

  const Workload& work_;
  std::set<std::pair<Cost, int>> by_load_;
  std::set<std::pair<int, int>> paid_;  // By part and fixture.
  std::vector<int> parts_;
};

// For each test the fixture that it is bundled by, or -1. One that every part will need anyway is
// no reason to keep tests together.
std::vector<int> BundlingFixtures(const Workload& work) {
  Cost total = std::reduce(work.fixtures.begin(), work.fixtures.end()) +
               std::reduce(work.loads.begin(), work.loads.end());
  std::vector<Cost> of_users(work.fixtures.size());
  for (const TestCost& test : work.tests) {
    total += test.own;
    for (const int fixture : test.fixtures) of_users[fixture] += test.own;
  }
  const Cost all_but_one_part = total - (total / std::ssize(work.loads));
  std::vector<int> chosen;
  for (const TestCost& test : work.tests) {
    int& best = chosen.emplace_back(-1);
    for (const int fixture : test.fixtures) {
      if (of_users[fixture] <= all_but_one_part &&
          (best < 0 || work.fixtures[fixture] > work.fixtures[best]))
        best = fixture;
    }
  }
  return chosen;
}

// The costliest first.
std::vector<Bundle> BundlesOf(const Workload& work) {
  std::vector<int> order(work.tests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int test) { return work.tests[test].own; });
  const std::vector<int> fixtures = BundlingFixtures(work);
  std::vector<Bundle> bundles;
  std::map<int, size_t> bundle_of;
  std::map<std::vector<int>, size_t> rank_of;  // Sets of fixtures, by their longest tests.
  for (const int test : order) {
    const int fixture = fixtures[test];
    const size_t place =
        fixture < 0 ? bundles.size() : bundle_of.try_emplace(fixture, bundles.size()).first->second;
    if (place == bundles.size())
      bundles.push_back({.cost = fixture < 0 ? 0 : work.fixtures[fixture]});
    bundles[place].tests.push_back(test);
    bundles[place].cost += work.tests[test].own;
    rank_of.try_emplace(work.tests[test].fixtures, rank_of.size());
  }
  for (Bundle& bundle : bundles)
    std::ranges::stable_sort(bundle.tests, {},
                             [&](int test) { return rank_of.at(work.tests[test].fixtures); });
  std::ranges::stable_sort(bundles, std::greater(), &Bundle::cost);
  return bundles;
}

std::vector<int> BestPacking(const Workload& work) {
  const std::vector<Bundle> bundles = BundlesOf(work);
  std::vector<int> best;
  Cost shortest = INT64_MAX;
  const auto try_target = [&](Cost target) {
    Packing packing(work);
    for (const Bundle& bundle : bundles) packing.Add(bundle, target);
    if (packing.Longest() < shortest) best = packing.Parts();
    shortest = std::min(shortest, packing.Longest());
    return packing.Longest();
  };
  Cost high = try_target(INT64_MAX);
  Cost low = 0;
  // With no bundle of several tests there is nothing to split.
  while (bundles.size() < work.tests.size() && high - low > 1 + (high / 500)) {
    const Cost target = std::midpoint(low, high);
    (try_target(target) <= target ? high : low) = target;
  }
  return best;
}

}  // namespace

std::vector<int> PartsOfTests(std::span<const std::string> ids, const Sharing& sharing) {
  if (sharing.parts < 2 || sharing.timings.tests().empty()) {
    std::vector<int> parts(ids.size());
    for (int place = 0; int& part : parts) part = place++ % std::max(sharing.parts, 1);
    return parts;
  }
  Workload work{.tests = CostsOfTests(ids, sharing.timings)};
  work.fixtures.resize(sharing.timings.fixtures_s_size());
  for (size_t test = 0; test < ids.size(); ++test) {
    if (!sharing.runs(ids[test])) work.tests[test] = {};
    for (const int fixture : work.tests[test].fixtures)
      work.fixtures[fixture] = CostOf(sharing.timings.fixtures_s(fixture));
  }
  std::ranges::transform(sharing.loads_s, std::back_inserter(work.loads), CostOf);
  work.loads.resize(sharing.parts);
  return BestPacking(work);
}

}  // namespace rankwatch
