#include <algorithm>

#include "runner/framework/python.h"
#include "runner/stack/frames.h"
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
    // pytest-cov starts before the plugin can ask for this.
    if (const pb::WorkerSpec& spec = Worker().spec; !spec.coverage_folder().empty()) {
      std::filesystem::create_symlink(spec.coverage_folder() + "." + std::to_string(spec.rank()),
                                      Worker().scratch / "coverage");
    }
  }

  std::string WhyUnheard(const pb::Process& snapshot) const override {
    if (IsAutoloadOff()) return kAutoloadOff;
    const auto runs_session = [](const pb::Thread& thread) {
      return HasFunction(thread.python_stack(), "pytest_collection|pytest_runtestloop");
    };
    return std::ranges::any_of(snapshot.threads(), runs_session) ? "pytest has not loaded it" : "";
  }

  void OnExit(TrackedProcess& /*first*/, WaitStatus /*status*/) override {
    if (Worker().log.AwaitsFirstSession() && IsAutoloadOff())
      Worker().log.StandAside(nullptr, kAutoloadOff);
  }

 private:
  static constexpr const char* kAutoloadOff =
      "PYTEST_DISABLE_PLUGIN_AUTOLOAD is set, and the script does not pass -p rankwatch_pytest";

  bool IsAutoloadOff() const {
    return Worker().spec.entry().wrapped() &&
           !Worker().invocation.Variable("PYTEST_DISABLE_PLUGIN_AUTOLOAD").value_or("").empty();
  }
};

}  // namespace

SessionAdapter::Maker Define(RowOf<SessionAdapter::Maker, pb::Framework::pytest> /*key*/) {
  return SessionAdapter::Make<PytestAdapter>;
}

}  // namespace rankwatch
