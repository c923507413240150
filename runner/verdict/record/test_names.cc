#include "runner/verdict/record/test_names.h"

namespace rankwatch {

void TestNames::Add(int worker, const pb::TestName& name) {
  Known& known = Place(worker, name.id());
  if (worker >= known.named_by) return;
  known.named_by = worker;
  known.place->second = name;
}

TestNames::Known& TestNames::Place(int worker, const std::string& id) {
  const auto [found, is_new] = by_id_.try_emplace(id);
  Known& known = found->second;
  if (is_new) {
    known.place = by_worker_.emplace_hint(by_worker_.end(), worker, pb::TestName());
    known.place->second.set_id(id);
  } else if (worker < known.place->first) {
    auto node = by_worker_.extract(known.place);
    node.key() = worker;
    known.place = by_worker_.insert(std::move(node));
  }
  return known;
}

}  // namespace rankwatch
