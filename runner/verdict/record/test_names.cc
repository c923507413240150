#include "runner/verdict/record/test_names.h"

namespace rankwatch {

void TestNames::Add(int worker, pb::TestName name) {
  Known& known = Place(worker, name.id());
  if (worker >= known.named_by) return;
  known.named_by = worker;
  known.name = names_.size();
  name.clear_id();
  names_.push_back(name);
}

std::vector<std::string_view> TestNames::Ids() const {
  std::vector<std::string_view> ids;
  ids.reserve(by_id_.Keys().size());
  for (const auto& [worker, numbers] : by_worker_) {
    for (const std::uint32_t number : numbers) {
      if (by_id_.Values()[number].worker == worker) ids.push_back(by_id_.Keys()[number]);
    }
  }
  return ids;
}

pb::TestName TestNames::NameOf(std::string_view id) const {
  const Known* known = by_id_.Find(id);
  return known && known->named_by != INT_MAX ? names_[known->name] : pb::TestName();
}

TestNames::Known& TestNames::Place(int worker, const std::string& id) {
  const size_t number = by_id_.Add(id);
  Known& known = by_id_.At(number);
  if (worker < known.worker) {
    known.worker = worker;
    by_worker_[worker].push_back(number);
  }
  return known;
}

}  // namespace rankwatch
