#include "runner/witness/watch_parts.h"

#include "runner/text/utf8.h"
#include "runner/witness/gpu_sources.h"
#include "runner/witness/sources/recorder/recorder_source.h"
#include "runner/witness/sources/secret_source.h"

namespace rankwatch {

WatchParts::WatchParts(const pb::WorkerSpec& worker, AgentLink& to_agent,
                       Tracer::Observer& observer, Scanner::OnEnd on_untraced_end,
                       const std::function<void()>& let_run)
    : spec(worker),
      agent_link(to_agent),
      invocation(PrepareInvocation(spec, scratch.Path())),
      tree(agent_link),
      sources(MakeSources()),
      tracer(tree, observer),
      log(spec, agent_link,
          [this](const Session& session, EvidenceSource::Turn turn) {
            for (const auto& source : sources) source->BeforeTurn(session, turn);
          }),
      words(spec, agent_link,
            [this](std::string_view lines, const TrackedProcess& speaker) {
              for (const auto& source : sources) source->Hear(lines, speaker);
            }),
      snapshotter(tree, tracer, invocation.environment),
      scanner(tree, snapshotter, std::move(on_untraced_end)),
      launch(Start()),
      link(LinkSetup(), log, tail, agent_link),
      inspector(InspectorParts()),
      exit_recorder(inspector, InspectorParts()),
      tree_snapshotter({tree, tracer, snapshotter, inspector, words, agent_link,
                        [this, let_run] {
                          let_run();
                          CatchUp();
                        }}),
      output(std::move(launch.output), spec, tree, log, link, words),
      seccomp(std::move(launch.filter), tree, tracer, snapshotter, agent_link),
      hold(tree, tracer, exit_recorder, agent_link) {
  inspector.SetSendersSeen(seccomp.Descriptor() >= 0);
}

ExitInspector::Parts WatchParts::InspectorParts() {
  return {spec, tree, tracer, snapshotter, words, agent_link, [this] { CatchUp(); }};
}

EvidenceSources WatchParts::MakeSources() {
  const EvidenceSource::Parts parts{spec,
                                    scratch.Path(),
                                    invocation,
                                    tree,
                                    agent_link,
                                    [this] { return output.Speaker(); },
                                    [this] { CatchUp(); },
                                    [this](pid_t pid) { return scanner.Adopt(pid); }};
  EvidenceSources made;
  AddSecretSource(parts, made);
  AddRecorderSource(parts, made);
  AddGpuSources(parts, made);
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
  if (!launch.traced || !snapshotter.HasPySpy()) {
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
  for (const auto& source : sources) source->BeforeLook(reason);
  tree_snapshotter.Look(reason, speaker);
}

void WatchParts::LookAround(const TrackedProcess& below) {
  if (launch.traced || silent) return;
  scanner.CollectEnded();
  scanner.Scan();
  exit_recorder.RecordUnseenCrashes(below);
}

}  // namespace rankwatch
