#include "runner/verdict/findings/followers.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "proto/fixtures.h"

namespace rankwatch {

namespace {

void MoveToTestOf(const pb::Event& trouble, Incident& root) {
  root.diagnosis.evidence.push_back(
      "that was before this test, " +
      (root.Tests().empty() ? "between two others" : "in " + root.Tests()[0]));
  const pb::Whereabouts where = WhereaboutsOfTrouble(trouble);
  *root.process.mutable_whereabouts()->mutable_tests() = where.tests();
  root.process.mutable_whereabouts()->set_phase(where.phase());
}

}  // namespace

void TieToFixtures(const GangRecord& gang, const Victims& victims, std::vector<Chain>& chains) {
  // The tests that a chain is the cause of. A hang that follows from another chain is none.
  std::map<std::string, Chain*> causes;
  for (Chain& chain : chains) {
    if (!chain.root.Tests().empty() && HarmOf(gang, chain) == Harm::kRed)
      causes.emplace(chain.root.Tests()[0], &chain);
  }
  std::set<const Chain*> absorbed;
  std::set<std::string> claimed;
  for (Chain& chain : chains) {
    Incident& root = chain.root;
    if (!BreaksFixture(root) || absorbed.contains(&chain)) continue;
    bool is_red = HarmOf(gang, chain) == Harm::kRed;
    for (const pb::Event* trouble : victims.Of(root.worker, root.process, root.time, is_red)) {
      const std::string test = WhereaboutsOfTrouble(*trouble).tests(0);
      Chain* own = causes.contains(test) ? causes.at(test) : nullptr;
      if (own == &chain || (own && (!own->root.IsHang() || own->root.progress == "working")) ||
          !claimed.insert(test).second)
        continue;
      if (own) absorbed.insert(own);
      if (std::exchange(is_red, true)) {
        chain.later_failures.push_back(test);
        if (own) chain.later_hangs.push_back(own->root);
        continue;
      }
      MoveToTestOf(*trouble, root);
      if (own) chain.consequences.push_back(own->root);
    }
    if (is_red && !root.ends_worker && root.process.fixture_pid() != 0)
      root.diagnosis.evidence.push_back("it belongs to the fixture " +
                                        FixtureName(root.process.fixture()));
  }
  std::vector<Chain> rest;
  for (Chain& chain : chains) {
    if (!absorbed.contains(&chain)) rest.push_back(std::move(chain));
  }
  chains = std::move(rest);
}

bool BreaksFixture(const Incident& root) {
  return !root.process.fixture().empty() &&
         (!root.IsHang() || root.process.whereabouts().phase() == pb::Phase::setup);
}

}  // namespace rankwatch
