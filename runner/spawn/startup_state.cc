#include "runner/spawn/startup_state.h"

namespace rankwatch {

void StartupState::PassOn(const Environment& variables, pb::WorkerSpec& spec) const {
  spec.mutable_blocked_signals()->Add(blocked_signals.begin(), blocked_signals.end());
  for (const auto& [name, value] : variables) spec.add_environment(name + "=" + value);
}

}  // namespace rankwatch
