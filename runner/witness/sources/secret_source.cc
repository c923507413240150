#include "runner/witness/sources/secret_source.h"

#include <set>

#include "runner/os/proc.h"
#include "runner/secret/recognition.h"

namespace rankwatch {
namespace {

class SecretSource : public EvidenceSource {
 public:
  explicit SecretSource(const Context& context)
      : tree_(context.tree), agent_link_(context.agent_link) {
    for (const auto& [name, value] : context.invocation.environment) Consider(name + "=" + value);
  }

  // A plain command's session starts before its program does.
  void OnTestEdge(TestEdge /*edge*/, const Session& session) override {
    if (session.kind != Session::Kind::kCommand) ExamineOnce(session.pid);
  }

  void OnProcess(const ProcessEvent& event) override {
    using Kind = ProcessEvent::Kind;
    // Scripts export early. A test that starts thousands of programs should not pay for each.
    constexpr int kMostPrograms = 100;
    const pid_t pid = event.process.pid;
    if (event.kind == Kind::kExec || event.kind == Kind::kGone) examined_.erase(pid);
    if (event.kind == Kind::kExec && programs_ < kMostPrograms) {
      ++programs_;
      ExamineOnce(pid);
    }
    if (event.kind == Kind::kFailingExit) ExamineOnce(pid);
    if (event.kind == Kind::kSnapshot || event.kind == Kind::kQuickSnapshot) {
      for (const ProcessRef& process : tree_.All()) Examine(process->pid);
    }
  }

 private:
  void ExamineOnce(pid_t pid) {
    if (examined_.insert(pid).second) Examine(pid);
  }

  void Examine(pid_t pid) {
    for (const std::string& assignment : ReadWords(pid, "environ")) Consider(assignment);
  }

  void Consider(const std::string& assignment) {
    if (!considered_.insert(std::hash<std::string>()(assignment)).second) return;
    for (const Secret& secret : SecretsOfAssignment(assignment)) {
      pb::Notice notice;
      notice.mutable_secret()->set_name(secret.name);
      notice.mutable_secret()->set_value(secret.value);
      agent_link_.Send(notice);
    }
  }

  ProcessTree& tree_;
  AgentLink& agent_link_;
  int programs_ = 0;
  std::set<pid_t> examined_;     // Since their last exec.
  std::set<size_t> considered_;  // Hashes of assignments.
};

}  // namespace

std::unique_ptr<EvidenceSource> MakeSecretSource(const EvidenceSource::Context& context) {
  return std::make_unique<SecretSource>(context);
}

}  // namespace rankwatch
