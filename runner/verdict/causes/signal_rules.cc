// Deaths by a signal from the kernel or from a process.
#include <fmt/format.h>

#include "runner/text/phrases.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {
namespace {

bool Rose(const pb::OomCounts::Counter& counter) { return counter.after() > counter.before(); }

bool IsNotSent(const pb::Ending& ending, std::string_view name) {
  return ending.signal().name() == name && !ending.signal().has_sender();
}

bool IsUnsentSigkill(const pb::Ending& ending) { return IsNotSent(ending, "SIGKILL"); }

void AddSendersCommand(const pb::Sender& sender, Diagnosis& diagnosis) {
  const std::vector<std::string> command(sender.command().begin(), sender.command().end());
  if (!command.empty()) diagnosis.evidence.push_back("the sender's command: " + ShellLine(command));
}

}  // namespace

std::optional<Diagnosis> ParentDeathRule(const pb::Ending& ending) {
  if (!ending.has_parent_death() || OomRule(ending)) return std::nullopt;
  const pb::ParentDeath& death = ending.parent_death();
  return Diagnosis{
      pb::Cause::parent_death_signal,
      fmt::format("got {} because {} ended", death.signal(),
                  death.parent_lives() ? "the thread that started it" : "its parent"),
      {fmt::format("it had asked for {} with PR_SET_PDEATHSIG", death.signal()),
       death.parent_lives()
           ? fmt::format("thread {} of its parent ended; the parent itself lived on",
                         death.parent_tid())
       : ending.process().ancestors().empty()
           ? "its parent had exited"
           : fmt::format("its parent, pid {}, had exited", ending.process().ancestors(0))}};
}

std::optional<Diagnosis> OomRule(const pb::Ending& ending) {
  // Each counter that can be read must have risen: the host's also rises for other jobs' kills.
  const pb::OomCounts& oom = ending.oom();
  if (!IsUnsentSigkill(ending) || (!oom.has_host() && !oom.has_cgroup()) ||
      (oom.has_host() && !Rose(oom.host())) || (oom.has_cgroup() && !Rose(oom.cgroup()))) {
    return std::nullopt;
  }
  const pb::OomCounts::Counter& counter = oom.has_cgroup() ? oom.cgroup() : oom.host();
  Diagnosis diagnosis{pb::Cause::host_oom,
                      "was killed by the kernel's OOM killer",
                      {fmt::format("oom_kill of the {} rose from {} to {}",
                                   oom.has_cgroup() ? "memory cgroup" : "host", counter.before(),
                                   counter.after())}};
  const std::uint64_t resident = PeakResidentBytes(ending.process().memory());
  if (resident > 0) {
    diagnosis.evidence.push_back(
        "resident " + BytesPhrase(resident) +
        (oom.limit_bytes() > 0 ? fmt::format(" under a limit of {}", BytesPhrase(oom.limit_bytes()))
                               : ""));
  }
  return diagnosis;
}

std::optional<Diagnosis> ResourceLimitRule(const pb::Ending& ending) {
  if (IsNotSent(ending, "SIGXFSZ")) {
    return Diagnosis{pb::Cause::resource_limit,
                     "wrote past its limit on file size",
                     {"SIGXFSZ, from RLIMIT_FSIZE (ulimit -f)"}};
  }
  if (IsNotSent(ending, "SIGXCPU")) {
    return Diagnosis{pb::Cause::resource_limit,
                     "used up its limit on CPU time",
                     {"SIGXCPU, from RLIMIT_CPU (ulimit -t)"}};
  }
  if (!IsUnsentSigkill(ending) || ending.exceeded_cpu_limit_s() == 0) return std::nullopt;
  return Diagnosis{pb::Cause::resource_limit,
                   "used up its limit on CPU time",
                   {fmt::format("SIGKILL at the hard RLIMIT_CPU (ulimit -t) of {}",
                                SecondsPhrase(ending.exceeded_cpu_limit_s()))}};
}

std::optional<Diagnosis> BrokenPipeRule(const pb::Ending& ending) {
  if (!IsNotSent(ending, "SIGPIPE")) return std::nullopt;
  return Diagnosis{pb::Cause::broken_pipe,
                   "wrote to a pipe or socket that nobody reads any more",
                   {"SIGPIPE was neither ignored nor handled"}};
}

std::optional<Diagnosis> AlarmRule(const pb::Ending& ending) {
  if (ending.signal().name() != "SIGALRM" || ending.signal().origin() != pb::Signal::KERNEL) {
    return std::nullopt;
  }
  return Diagnosis{
      pb::Cause::hang, "was ended by its own alarm", {"SIGALRM from a timer that it had set"}};
}

std::optional<Diagnosis> KilledRule(const pb::Ending& ending) {
  const pb::Signal& signal = ending.signal();
  if (!signal.has_sender()) return std::nullopt;
  const pb::Sender& sender = signal.sender();
  Diagnosis diagnosis{.cause = pb::Cause::killed, .mark = signal.name()};
  if (sender.relation() == pb::Sender::SELF) {
    diagnosis.predicate = "killed itself with " + signal.name();
  } else {
    diagnosis.predicate = fmt::format(
        "was killed with {} by {}{}", signal.name(), ProcessPhrase(sender.pid(), sender.command()),
        sender.relation() >= pb::Sender::OUTSIDER ? ", from outside the test's processes" : "");
  }
  AddSendersCommand(sender, diagnosis);
  return diagnosis;
}

std::optional<Diagnosis> InterruptRule(const pb::Ending& ending) {
  constexpr double kLongestCleanUpS = 5;
  const pb::Signal& signal = ending.handled_signal();
  if (!ending.has_handled_signal_age_s() || !signal.has_sender()) return std::nullopt;
  const pb::Whereabouts& where = ending.process().whereabouts();
  const pb::Sender& sender = signal.sender();
  const bool is_own = sender.relation() == pb::Sender::SELF;
  // pytest says itself whether that is why it gave up. Of another program only the timing tells.
  const bool gave_up =
      where.in_session()
          ? signal.name() == "SIGINT" && where.interruption().starts_with("KeyboardInterrupt")
          : !is_own && ending.exit_code() != 0 && ending.handled_signal_age_s() < kLongestCleanUpS;
  if (!gave_up) return std::nullopt;
  Diagnosis diagnosis{
      pb::Cause::killed,
      is_own ? "sent itself " + signal.name() + ", and gave up over it"
             : fmt::format("gave up over a {} from {}", signal.name(),
                           ProcessPhrase(sender.pid(), sender.command())),
      {fmt::format("it handled the signal, and exited with status {} {} later", ending.exit_code(),
                   SecondsPhrase(ending.handled_signal_age_s()))},
      signal.name()};
  if (where.in_session())
    diagnosis.evidence.push_back("pytest gave up its session over " + where.interruption());
  if (!is_own) AddSendersCommand(sender, diagnosis);
  return diagnosis;
}

std::optional<Diagnosis> OutsideKillRule(const pb::Ending& ending) {
  if (!IsUnsentSigkill(ending) || !ending.senders_seen() || !ending.oom().has_host())
    return std::nullopt;
  return Diagnosis{pb::Cause::killed,
                   "was killed with SIGKILL from outside the test's processes",
                   {"no process of the test sent it",
                    fmt::format("the OOM killer is ruled out: oom_kill of the {} did not rise",
                                Rose(ending.oom().host()) ? "memory cgroup" : "host")},
                   "outside"};
}

}  // namespace rankwatch
