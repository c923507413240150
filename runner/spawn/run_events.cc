#include "runner/spawn/run_events.h"

#include <csignal>
#include <filesystem>
#include <system_error>

#include "runner/journal/journal.h"
#include "runner/os/host_name.h"
#include "runner/os/proc.h"
#include "runner/os/process/launcher.h"
#include "runner/os/signals.h"
#include "runner/text/kept_command.h"
#include "runner/text/utf8.h"

namespace rankwatch {

pb::Event StartOfRun(const pb::Plan& plan) {
  pb::Event event;
  pb::RunStarted& start = *event.mutable_run_started();
  start.set_format_version(kJournalFormat);
  *start.mutable_plan() = plan;
  start.set_host(ValidText(HostName()));
  std::error_code ignored;
  start.set_directory(std::filesystem::current_path(ignored));
  return event;
}

pb::Event InterruptionBy(const signalfd_siginfo& signal, Nanos time) {
  pb::Event event;
  event.set_time_ns(time);
  pb::RunInterrupted& interrupted = *event.mutable_run_interrupted();
  interrupted.set_signal(SignalName(static_cast<int>(signal.ssi_signo)));
  interrupted.set_host(ValidText(HostName()));
  if (signal.ssi_code == SI_KERNEL) return event;
  const auto pid = static_cast<pid_t>(signal.ssi_pid);
  pb::Sender& sender = *interrupted.mutable_sender();
  sender.set_pid(pid);
  sender.set_relation(IsOwnLauncher(pid) ? pb::Sender::LAUNCHER : pb::Sender::OUTSIDER);
  for (std::string& word : KeptCommand(ReadWords(pid, "cmdline")))
    sender.add_command(std::move(word));
  return event;
}

pb::Event AbandonmentFor(std::string_view reason) {
  pb::Event event;
  event.mutable_entry_dropped()->set_reason("rankwatch gave the run up: " + ValidText(reason));
  return event;
}

}  // namespace rankwatch
