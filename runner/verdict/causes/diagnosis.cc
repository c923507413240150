#include "runner/verdict/causes/diagnosis.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "runner/stack/death_test.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

constexpr std::array kRules = {ParentDeathRule,
                               StackOverflowRule,
                               FaultRule,
                               UncaughtExceptionRule,
                               AbortRule,
                               OomRule,
                               ResourceLimitRule,
                               BrokenPipeRule,
                               AlarmRule,
                               KilledRule,
                               OutsideKillRule,
                               LoaderErrorRule,
                               MpiAbortRule,
                               FrameworkTimeoutRule,
                               FaulthandlerTimeoutRule,
                               InterruptRule,
                               EarlyExitRule};

bool IsCleanUp(const pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  const bool runs_tests = where.role() == pb::Whereabouts::TEST_PROCESS &&
                          (where.in_session() || ending.process().ancestors().empty());
  if (runs_tests) return false;
  const pb::Signal& signal = ending.has_signal() ? ending.signal() : ending.handled_signal();
  // As `timeout -s KILL` does: at its alarm it kills its whole process group, itself included.
  const bool bounds_others = signal.name() == "SIGALRM" && signal.origin() == pb::Signal::KERNEL &&
                             ending.fatal_signal() == "SIGKILL";
  return bounds_others || signal.sender().relation() == pb::Sender::ANCESTOR ||
         signal.name() == "SIGPIPE" || ending.parent_death().parent_killed();
}

bool IsCrashSignal(const std::string& name) {
  return name == "SIGSEGV" || name == "SIGABRT" || name == "SIGTRAP" || name == "SIGSYS";
}

// Says what is known, what is ruled out and what is missing.
std::optional<Diagnosis> Undecided(const pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  const std::string& signal = ending.signal().name();
  const bool own_tests = where.role() == pb::Whereabouts::TEST_PROCESS;
  if (signal.empty() && !where.in_session()) return std::nullopt;
  // A descendant's unexplained SIGKILL or SIGTERM is most often its own ancestor's clean-up.
  const bool unexplained = ending.signal().origin() == pb::Signal::UNSEEN && !IsCrashSignal(signal);
  if (!own_tests && unexplained && !ending.has_exit_code()) return std::nullopt;

  Diagnosis diagnosis{.mark = signal};
  if (!signal.empty()) {
    diagnosis.predicate = "died of " + signal;
  } else if (ending.has_exit_code()) {
    diagnosis.predicate =
        fmt::format("ended with status {} before its tests did", ending.exit_code());
  } else {
    diagnosis.predicate = "vanished before its tests ended";
  }
  if (ending.signal().origin() == pb::Signal::KERNEL) {
    diagnosis.evidence.push_back(
        fmt::format("the kernel sent it, with code {}", ending.signal().code()));
  } else if (ending.traced()) {
    diagnosis.evidence.emplace_back("its sender could not be seen");
  } else if (signal == "SIGSEGV") {
    diagnosis.evidence.emplace_back(
        "a bad memory access or a stack overflow: without tracing the address is not known");
  } else if (signal.empty()) {
    diagnosis.evidence.emplace_back(
        "without tracing, a call of exit cannot be told from MPI_Abort or a crash handler's exit");
  } else {
    diagnosis.evidence.emplace_back("without tracing, the signal's sender is not known");
  }
  if (signal == "SIGKILL" && !ending.oom().has_host()) {
    diagnosis.evidence.emplace_back("the kernel's counts of OOM kills could not be read");
  }
  return diagnosis;
}

void AddCircumstances(const pb::Ending& ending, Diagnosis& diagnosis) {
  const std::string& first = ending.signal().name();
  if (!first.empty() && ending.has_exit_code()) {
    diagnosis.evidence.push_back(
        fmt::format("its {} handler then exited with status {}", first, ending.exit_code()));
  } else if (ending.has_fatal_signal() && first != ending.fatal_signal()) {
    diagnosis.evidence.push_back(
        fmt::format("{} ended it while its {} handler ran", ending.fatal_signal(), first));
  } else if (!first.empty() && ending.status_case() == pb::Ending::STATUS_NOT_SET) {
    diagnosis.evidence.push_back(fmt::format("its {} handler never let it end", first));
  }
  if (const pb::Signal& handled = ending.handled_signal();
      handled.has_sender() && !InterruptRule(ending)) {
    const pb::Sender& sender = handled.sender();
    diagnosis.evidence.push_back(fmt::format("it had handled a {} from {}", handled.name(),
                                             ProcessPhrase(sender.pid(), sender.command())));
  }
  diagnosis.evidence.insert(diagnosis.evidence.end(), ending.process().missing().begin(),
                            ending.process().missing().end());
}

}  // namespace

std::optional<Diagnosis> Diagnose(const pb::Ending& ending) {
  if (IsDeathTest(ending.process()) || IsCleanUp(ending)) return std::nullopt;
  std::optional<Diagnosis> diagnosis;
  for (Rule* rule : kRules) {
    if (!diagnosis) diagnosis = rule(ending);
  }
  if (!diagnosis) diagnosis = Undecided(ending);
  if (diagnosis) AddCircumstances(ending, *diagnosis);
  return diagnosis;
}

const pb::Thread& ThreadOf(const pb::Process& process, int tid) {
  const auto found = std::ranges::find(process.threads(), tid, &pb::Thread::tid);
  return found == process.threads().end() ? pb::Thread::default_instance() : *found;
}

std::uint64_t PeakResidentBytes(const pb::Memory& memory) {
  std::uint64_t peak = std::max(memory.resident_bytes(), memory.peak_resident_bytes());
  for (const pb::MemorySample& sample : memory.history())
    peak = std::max(peak, sample.resident_bytes());
  return peak;
}

bool IsFromOutside(const pb::Ending& ending) {
  const auto outside = [&](const pb::Signal& signal) {
    if (signal.has_sender()) return signal.sender().relation() >= pb::Sender::OUTSIDER;
    const bool unseen = signal.origin() == pb::Signal::UNSEEN && !ending.has_parent_death();
    return signal.name() == "SIGINT" || signal.name() == "SIGHUP" ||
           (unseen && (signal.name() == "SIGTERM" || signal.name() == "SIGKILL") &&
            !OomRule(ending));
  };
  return outside(ending.signal()) || (!ending.has_signal() && outside(ending.handled_signal()));
}

std::string LastLineWith(const pb::Ending& ending, const std::string& pattern) {
  constexpr size_t kLongest = 500;
  const RE2 line("((?:" + pattern + ").*)");
  re2::StringPiece rest(ending.last_output());
  std::string last;
  while (RE2::FindAndConsume(&rest, line, &last)) {
  }
  return TextHead(last, kLongest);
}

}  // namespace rankwatch
