#include "runner/witness/sources/secret_source.h"

#include <set>

#include "runner/os/proc.h"
#include "runner/secret/recognition.h"

namespace rankwatch {
namespace {

class SecretSource : public EvidenceSource {
 public:
  explicit SecretSource(const Parts& parts) : tree_(parts.tree), agent_link_(parts.agent_link) {
    for (const auto& [name, value] : parts.invocation.environment) Consider(name + "=" + value);
  }

  // Scripts export early. A test that starts thousands of programs should not pay for each.
  void OnExec(const TrackedProcess& process) override {
    constexpr int kMostPrograms = 100;
    examined_.erase(process.pid);
    if (programs_ == kMostPrograms) return;
    ++programs_;
    ExamineOnce(process.pid);
  }

  // A plain command's session starts before its program does.
  void BeforeTurn(const Session& session, Turn /*turn*/) override {
    if (session.kind != Session::Kind::kCommand) ExamineOnce(session.pid);
  }

  void BeforeLook(pb::Look::Reason /*reason*/) override {
    for (const ProcessRef& process : tree_.All()) Examine(process->pid);
  }

  void BeforeInspection(const TrackedProcess& process) override { ExamineOnce(process.pid); }
  void OnGone(const TrackedProcess& process) override { examined_.erase(process.pid); }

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

void AddSecretSource(const EvidenceSource::Parts& parts, EvidenceSources& sources) {
  sources.push_back(std::make_unique<SecretSource>(parts));
}

}  // namespace rankwatch
