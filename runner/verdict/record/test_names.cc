#include "runner/verdict/record/test_names.h"

namespace rankwatch {

void TestNames::Add(int worker, const pb::TestName& name) {
  Known& known = by_id_.At(AddId(worker, name.id()));
  if (known.name == 0) {
    names_.emplace_back();
    known.name = names_.size();
  }
  Name& kept = names_[known.name - 1];
  if (worker >= kept.named_by) return;
  const bool ends_id = name.id().ends_with(name.name());
  kept.named_by = worker;
  kept.classname = texts_.Add(name.classname()).first;
  kept.file = texts_.Add(name.file()).first;
  kept.line = name.line();
  kept.start = texts_.Add(ends_id ? "" : name.name()).first;
  kept.end_of_id = ends_id ? name.name().size() : 0;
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
  pb::TestName name;
  if (!known || known->name == 0) return name;
  const Name& kept = names_[known->name - 1];
  name.set_classname(std::string(texts_[kept.classname]));
  name.set_name(std::string(texts_[kept.start]).append(id.substr(id.size() - kept.end_of_id)));
  name.set_file(std::string(texts_[kept.file]));
  name.set_line(kept.line);
  return name;
}

size_t TestNames::AddId(int worker, std::string_view id) {
  const size_t number = by_id_.Add(id);
  if (Known& known = by_id_.At(number); worker < known.worker) {
    known.worker = worker;
    by_worker_[worker].push_back(number);
  }
  return number;
}

}  // namespace rankwatch
