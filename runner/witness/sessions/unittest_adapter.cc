#include <string>
#include <vector>

#include "runner/framework/python.h"
#include "runner/witness/sessions/python_packages.h"
#include "runner/witness/sessions/session_adapter.h"

namespace rankwatch {
namespace {

// Has Python run rankwatch's starter, which tells of everything through the socket.
class UnittestAdapter : public SessionAdapter {
 public:
  using SessionAdapter::SessionAdapter;

  void Prepare() override {
    const pb::Entry& entry = Worker().spec.entry();
    std::vector<std::string>& command = Worker().invocation.command;
    const std::filesystem::path starter = WriteUnittestStarter(Worker().scratch);
    const auto word = command.begin() + entry.pytest_word();
    if (!entry.runs_module()) return void(command.insert(word, starter));
    // As in -munittest, the module may share a word with its option.
    const size_t module = word->starts_with('-') ? word->find('m') + 1 : 0;
    const std::string options = word->substr(0, module);
    word->erase(0, module);
    command.insert(word, options + kUnittestStarter);
  }
};

}  // namespace

SessionAdapter::Maker Define(RowOf<SessionAdapter::Maker, pb::Framework::unittest> /*key*/) {
  return SessionAdapter::Make<UnittestAdapter>;
}

}  // namespace rankwatch
