#include "runner/verdict/record/test_names.h"

namespace rankwatch {

void TestNames::Add(int worker, const pb::TestName& name) {
  Known& known = Place(worker, name.id());
  if (worker >= known.named_by) return;
  known.named_by = worker;
  known.name = names_.size();
  names_.push_back(name);
}

std::vector<const std::string*> TestNames::Ids() const {
  std::vector<const std::string*> ids;
  ids.reserve(by_id_.size());
  for (const auto& [worker, tests] : by_worker_) {
    for (const Index::value_type* test : tests) {
      if (test->second.worker == worker) ids.push_back(&test->first);
    }
  }
  return ids;
}

pb::TestName TestNames::NameOf(const std::string& id) const {
  if (const Known& known = by_id_.at(id); known.named_by != INT_MAX) return names_[known.name];
  pb::TestName name;
  name.set_id(id);
  return name;
}

TestNames::Known& TestNames::Place(int worker, const std::string& id) {
  const auto [found, is_new] = by_id_.try_emplace(id);
  if (is_new || worker < found->second.worker) {
    found->second.worker = worker;
    by_worker_[worker].push_back(&*found);
  }
  return found->second;
}

}  // namespace rankwatch
