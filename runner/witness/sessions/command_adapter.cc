#include "runner/witness/sessions/lone_test.h"
#include "runner/witness/sessions/session_adapter.h"

namespace rankwatch {
namespace {

// A plain command is one test. A gang's mpirun is none.
class CommandAdapter : public SessionAdapter {
 public:
  using SessionAdapter::SessionAdapter;

  void OnLaunch(TrackedProcess& first) override {
    if (!Worker().spec.wireup()) StartLoneTest(Worker().spec.entry().name(), first, Worker().log);
  }

  void OnExit(TrackedProcess& first, WaitStatus status) override {
    if (Session* session = LoneSessionAtExit(first))
      FinishLoneTest(*session, status, pb::TestFinished::PASSED, Worker().tail.OfWorker(),
                     Worker().log);
  }
};

}  // namespace

SessionAdapter::Maker Define(RowOf<SessionAdapter::Maker, pb::Framework::command> /*key*/) {
  return SessionAdapter::Make<CommandAdapter>;
}

}  // namespace rankwatch
