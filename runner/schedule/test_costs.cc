#include "runner/schedule/test_costs.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

namespace rankwatch {

namespace {

// The test's function, class and file, as far as its id has them, and then "" for the entry.
std::vector<std::string_view> FamiliesOf(std::string_view id) {
  std::vector<std::string_view> families;
  const std::string_view separator = id.find("::") != std::string_view::npos ? "::" : ".";
  // Parameters stand in brackets for pytest, and behind a slash for GoogleTest.
  const size_t parameters = separator == "::" ? id.find('[') : id.find('/', id.find('.'));
  if (parameters != std::string_view::npos) families.push_back(id = id.substr(0, parameters));
  for (size_t last = 0; (last = id.rfind(separator)) != std::string_view::npos;)
    families.push_back(id = id.substr(0, last));
  families.emplace_back();
  return families;
}

struct Family {
  Cost total = 0;
  int members = 0;
  std::vector<int> fixtures;

  void Add(const TestCost& test) {
    total += test.own;
    if (members++ == 0) fixtures = test.fixtures;
    std::erase_if(fixtures, [&](int one) { return std::ranges::count(test.fixtures, one) == 0; });
  }
};

}  // namespace

Cost CostOf(double seconds) {
  constexpr double kLongestS = 1e7;
  return seconds > 0 ? std::llround(std::min(seconds, kLongestS) * 1e6) : 0;
}

std::vector<TestCost> CostsOfTests(std::span<const std::string> ids, const pb::Timings& timings) {
  // Even a test that takes no measurable time has to be started and reported.
  constexpr Cost kLeast = 100;
  std::unordered_map<std::string_view, TestCost> known;
  std::unordered_map<std::string_view, Family> families;
  for (const pb::Timings::Test& test : timings.tests()) {
    TestCost& cost = known[test.id()] = {.own = std::max(CostOf(test.own_s()), kLeast)};
    std::ranges::copy_if(test.fixtures(), std::back_inserter(cost.fixtures),
                         [&](int one) { return one >= 0 && one < timings.fixtures_s_size(); });
    for (const std::string_view family : FamiliesOf(test.id())) families[family].Add(cost);
  }
  const auto guess = [&](const std::string& id) {
    for (const std::string_view name : FamiliesOf(id)) {
      if (const auto family = families.find(name); family != families.end())
        return TestCost{family->second.total / family->second.members, family->second.fixtures};
    }
    return TestCost{kLeast};
  };
  std::vector<TestCost> costs;
  costs.reserve(ids.size());
  for (const std::string& id : ids) costs.push_back(known.contains(id) ? known.at(id) : guess(id));
  return costs;
}

}  // namespace rankwatch
