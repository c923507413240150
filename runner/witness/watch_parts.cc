#include "runner/witness/watch_parts.h"

#include "runner/text/utf8.h"
#include "runner/witness/gpu_informants.h"
#include "runner/witness/sources/recorder/recorder_watch.h"
#include "runner/witness/sources/secret_watch.h"

namespace rankwatch {

WatchParts::WatchParts(const pb::WorkerSpec& worker, Uplink& to_agent, Tracer::Observer& observer,
                       Scanner::OnEnd on_untraced_end, const std::function<void()>& let_run)
    : spec(worker),
      uplink(to_agent),
      invocation(PrepareInvocation(spec, scratch.Path())),
      tree(uplink),
      informants(MakeInformants()),
      tracer(tree, observer),
      log(spec, uplink,
          [this](const Session& session, Informant::Turn turn) {
            for (const auto& informant : informants) informant->BeforeTurn(session, turn);
          }),
      words(spec, uplink,
            [this](std::string_view lines, const TrackedProcess& speaker) {
              for (const auto& informant : informants) informant->Hear(lines, speaker);
            }),
      portraitist(tree, tracer, invocation.environment),
      scanner(tree, portraitist, std::move(on_untraced_end)),
      launch(Start()),
      link(LinkSetup(), log, words, uplink),
      autopsy(AutopsyParts()),
      coroner(autopsy, AutopsyParts()),
      lookout({tree, tracer, portraitist, autopsy, words, uplink,
               [this, let_run] {
                 let_run();
                 CatchUp();
               }}),
      output(std::move(launch.output), spec, tree, log, link, words),
      desk(std::move(launch.filter), tree, tracer, portraitist, uplink),
      hold(tree, tracer, coroner, uplink) {
  autopsy.SetSendersSeen(desk.Descriptor() >= 0);
}

Autopsy::Parts WatchParts::AutopsyParts() {
  return {spec, tree, tracer, portraitist, words, uplink, [this] { CatchUp(); }};
}

Informants WatchParts::MakeInformants() {
  const Informant::Parts parts{spec,
                               scratch.Path(),
                               invocation,
                               tree,
                               uplink,
                               [this] { return output.Speaker(); },
                               [this] { CatchUp(); },
                               [this](pid_t pid) { return scanner.Adopt(pid); }};
  Informants made;
  AddSecretWatch(parts, made);
  AddRecorderWatch(parts, made);
  AddGpuInformants(parts, made);
  return made;
}

Launch WatchParts::Start() {
  Launch started = ForkWorker(spec, invocation, Tracer::Seize);
  const ProcessRef first = tree.Add(started.pid, nullptr);
  first->plumbing = spec.wireup();
  for (const std::string& word : spec.entry().command())
    first->last_seen.add_command(ValidText(word));
  if (started.traced) tracer.Follow(first, started.pid);
  return started;
}

WorkerLink::Setup WatchParts::LinkSetup() {
  WorkerLink::Setup setup{.socket = SocketIn(scratch.Path()),
                          .find = [this](pid_t pid) { return scanner.Adopt(pid); },
                          .before_each_result = std::bind_front(&WatchParts::LookAround, this)};
  if (spec.selection().ByteSizeLong() > 0) *setup.welcome.mutable_selection() = spec.selection();
  setup.welcome.set_in_step(spec.in_step());
  setup.welcome.set_acknowledges_results(!launch.traced);
  if (!launch.traced || !portraitist.HasPySpy()) {
    const std::filesystem::path dumps = scratch.Path() / "tracebacks";
    words.CollectDumpsIn(dumps);
    setup.welcome.set_traceback_folder(dumps);
  }
  return setup;
}

void WatchParts::CatchUp() {
  link.DrainWithCaptures();
  output.Drain();
}

void WatchParts::Look(pb::Look::Reason reason, const TrackedProcess& speaker) {
  for (const auto& informant : informants) informant->BeforeLook(reason);
  lookout.Look(reason, speaker);
}

void WatchParts::LookAround(const TrackedProcess& below) {
  if (launch.traced || silent) return;
  scanner.CollectEnded();
  scanner.Scan();
  coroner.RecordUnseenCrashes(below);
}

}  // namespace rankwatch
