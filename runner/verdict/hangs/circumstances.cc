#include "runner/verdict/hangs/circumstances.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runner/stack/traceback_reader.h"
#include "runner/text/counted.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"
#include "runner/text/programs.h"
#include "runner/verdict/causes/place.h"

namespace rankwatch {

namespace {

std::string DeletedPhrase(const std::string& path, int pid) {
  return fmt::format("{} has been deleted or replaced, and pid {} still has it mapped", path, pid);
}

void AddOwnCircumstances(const pb::Process& process, const pb::Thread& thread,
                         std::vector<std::string>& evidence) {
  const pb::Wait& wait = thread.wait();
  if (process.threads_at_fork() > 0 && wait.kind() == pb::Wait::LOCK && wait.peers().empty()) {
    evidence.push_back(fmt::format(
        "it is a fork of a process that had {}; their locks and pools do not survive a fork",
        Counted(process.threads_at_fork(), "other thread")));
  }
  std::vector<std::string_view> copies;
  for (const pb::Module& module : process.modules()) {
    if (module.has_nccl()) copies.push_back(BaseName(module.path()));
  }
  if (copies.size() > 1)
    evidence.push_back(fmt::format("it has {} copies of NCCL, which share no state: in {}",
                                   copies.size(), fmt::join(copies, ", ")));
}

// Behind a launcher in the command no rank waits for the others between tests.
void AddEarlierFailure(const GangRecord& gang, Incident& hang) {
  if (!IsCommunicating(hang.Thread()) || !hang.process.has_rank() || hang.Tests().empty()) return;
  std::map<std::string, std::vector<const pb::Event*>> failures;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kTestFailed})) {
    const TestChain& tests = event.test_failed().tests();
    if (tests.size() == 1 && tests[0] != hang.Tests()[0]) failures[tests[0]].push_back(&event);
  }
  const pb::Event* first = nullptr;
  for (const auto& [test, events] : failures) {
    const bool is_own = std::ranges::any_of(events, [&](const pb::Event* one) {
      return one->test_failed().pid() == hang.process.pid();
    });
    if (!is_own && gang.LaunchedRank(*events[0]) &&
        (!first || events[0]->time_ns() < first->time_ns()))
      first = events[0];
  }
  if (!first) return;
  hang.diagnosis.evidence.push_back(
      fmt::format("{} had failed {} without it, so their collectives may be out of step: {}",
                  RanksPhrase({gang.LaunchedRank(*first).value_or(0)}),
                  first->test_failed().tests(0), FirstLineOf(first->test_failed().message())));
}

}  // namespace

void AddCircumstances(const GangRecord& gang, const HangSnapshot& snapshot, Incident& hang) {
  constexpr size_t kMostFiles = 3;
  std::vector<std::string>& evidence = hang.diagnosis.evidence;
  AddOwnCircumstances(hang.process, hang.Thread(), evidence);
  AddEarlierFailure(gang, hang);
  const pb::Wait::Kind wait = hang.Thread().wait().kind();
  if (wait == pb::Wait::RUNNING || wait == pb::Wait::SLEEP || wait == pb::Wait::DISK) return;
  std::set<int> pids;
  for (const pb::WaitLink& link : hang.wait_chain) pids.insert(link.pid());
  std::set<std::string> files;
  for (const ProcessView* view : snapshot.ProcessesOf(hang.worker)) {
    const pb::Process& process = view->process;
    if (!pids.contains(process.pid())) continue;
    for (const pb::QuietExit& exit : process.quiet_exits()) {
      evidence.push_back(
          fmt::format("pid {}, a child of pid {}, had exited with status 0, {} earlier", exit.pid(),
                      process.pid(), SecondsPhrase(exit.age_s())));
    }
    for (const std::string& path : process.deleted_files()) {
      if (files.size() < kMostFiles && files.insert(path).second)
        evidence.push_back(DeletedPhrase(path, process.pid()));
    }
  }
}

void AddDeletedFile(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  if (!root.traceback || root.Tests().empty()) return;
  const std::string& message = FirstException(*root.traceback).message();
  for (const pb::Event& event : gang.EvidenceOf(root.Tests()[0])) {
    for (const pb::Process& process : event.look().processes()) {
      const auto named =
          std::ranges::find_if(process.deleted_files(), [&](const std::string& path) {
            return message.find(std::string(BaseName(path)) + "'") != std::string::npos;
          });
      if (named != process.deleted_files().end())
        return finding.add_evidence(DeletedPhrase(*named, process.pid()));
    }
  }
}

}  // namespace rankwatch
