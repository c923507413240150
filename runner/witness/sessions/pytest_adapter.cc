#include "runner/framework/pytest.h"
#include "runner/witness/sessions/session_adapter.h"

namespace rankwatch {
namespace {

// The plugin tells of everything else through the socket.
class PytestAdapter : public SessionAdapter {
 public:
  using SessionAdapter::SessionAdapter;

  // Naming the plugin makes it load where entry points are switched off. A wrapper might change
  // PYTHONPATH, and pytest would then fail for want of it.
  void Prepare() override {
    const pb::Entry& entry = Worker().spec.entry();
    std::vector<std::string>& command = Worker().invocation.command;
    if (!entry.wrapped())
      command.insert(command.begin() + entry.pytest_word() + 1, {"-p", kPlugin});
  }
};

}  // namespace

SessionAdapter::Maker Define(RowOf<SessionAdapter::Maker, pb::Framework::pytest> /*key*/) {
  return SessionAdapter::Make<PytestAdapter>;
}

}  // namespace rankwatch
