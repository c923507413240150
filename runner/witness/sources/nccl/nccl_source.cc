#include "runner/witness/sources/nccl/nccl_source.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "runner/framework/framework.h"
#include "runner/os/proc.h"
#include "runner/witness/sources/nccl/nccl_settings.h"

namespace rankwatch {
namespace {

// Tells most short-lived children, at little cost, from a process that has room for NCCL's kernels.
bool IsLarge(pid_t pid) {
  constexpr std::uint64_t kLeastBytes = 64 * 1024UL * 1024;
  const auto pages = KeyedNumber(ReadFile(ProcPath(pid, "statm")).value_or(""), "");
  return pages.value_or(0) * getpagesize() >= kLeastBytes;
}

}  // namespace

NcclSource::NcclSource(Context context)
    : context_(std::move(context)), tally_(context_.agent_link) {
  const std::filesystem::path log = context_.scratch / kNcclPipeName;
  pipe_.emplace(log);
  const bool native = FrameworkOf(context_.spec.entry()).is_native;
  if (pipe_->Descriptor() < 0) spdlog::warn("the pipe for NCCL's log cannot be made");
  if (pipe_->Descriptor() < 0 || !DivertNcclLog(context_.invocation, log, native)) pipe_.reset();
}

bool NcclSource::Collect(bool periodic) {
  if (periodic) relay_.Flush();
  if (!periodic || MonotonicNow() < next_scan_) {
    ReadPipe();
    return !piped_.empty();
  }
  next_scan_ = MonotonicNow() + kSecond;
  duplicates_.Trim();
  ReadAll();
  return true;
}

void NcclSource::Record() {
  RecordNewLibraries();
  if (!piped_.empty()) {
    Writers writers;
    const ProcessRef speaker = context_.tree.Speaker();
    for (const NcclLine& line : std::exchange(piped_, {})) {
      Relay(line, writers);
      if (!line.message.empty()) Note(line, *speaker, writers);
    }
    relay_.Flush();
  }
  for (Reading& reading : std::exchange(readings_, {})) {
    Writers writers;
    for (const NcclLine& line : reading.logged) Note(line, *reading.process, writers);
    for (pb::NcclWarning& warning : reading.last_errors) {
      if (duplicates_.IsNewInMemory(warning.pid(), warning.text()))
        tally_.Add(std::move(warning), reading.process->Whereabouts());
    }
  }
  if (std::exchange(has_read_all_, false)) tally_.Flush();
}

void NcclSource::OnOutput(std::string_view lines, const TrackedProcess& speaker) {
  Writers writers;
  for (const NcclLine& line : FindNcclWarnings(lines)) {
    if (duplicates_.IsNewInOutput(line, speaker.Whereabouts().tests_size()))
      Note(line, speaker, writers);
  }
}

void NcclSource::OnTestEdge(TestEdge edge, const Session& session) {
  const bool is_result = edge == TestEdge::kFailure || (edge == TestEdge::kFinish && AnyHasNccl());
  if (edge == TestEdge::kPause || (is_result && session.kind != Session::Kind::kPausing))
    RecordAllNow();
  if (edge == TestEdge::kFailure) RecordLibrariesAgain();
}

void NcclSource::OnProcess(const ProcessEvent& event) {
  if (event.kind == ProcessEvent::Kind::kLaunch) MergeLogInto(event.output);
  if (event.kind == ProcessEvent::Kind::kExit) OnExit(event);
  if (event.kind == ProcessEvent::Kind::kGone) OnGone(event.process);
  if (event.kind != ProcessEvent::Kind::kSnapshot) return;
  RecordAllNow();
  RecordLibrariesAgain();
}

void NcclSource::Finish() {
  ReadPipe();
  Record();
  tally_.Flush();
  // A tracing witness stays for as long as anything is left.
  if (pipe_ && context_.spec.transparent() && !context_.tree.Empty() &&
      !context_.tree.First()->traced)
    pipe_->Bequeath();
}

void NcclSource::MergeLogInto(int output) {
  const pb::Entry& entry = context_.spec.entry();
  if (output < 0 || FrameworkOf(entry).can_pause(entry)) return;
  logs_in_test_output_ = pipe_ || NcclWarnsOnStdout(context_.invocation);
  if (pipe_) pipe_->MergeInto(output);
}

void NcclSource::OnExit(const ProcessEvent& exit) {
  const TrackedProcess& process = exit.process;
  if (!IsLarge(process.pid) && !processes_.contains(process.pid)) return;
  if (Rescan(process).memory.HasNccl()) ReadProcess(context_.tree.Find(process.pid));
  Record();
  if (exit.IsOrdinaryExit()) return;
  tally_.Flush();
  if (process.sessions.empty()) return;
  RecordAllNow();
  RecordLibrariesAgain();
}

void NcclSource::OnGone(const TrackedProcess& process) {
  const auto known = processes_.find(process.pid);
  if (known == processes_.end()) return;
  // A passive witness has not seen it exit.
  if (!process.traced && known->second.memory.HasNccl()) {
    Writers writers;
    for (const NcclLine& line : known->second.user_log.ReadOwnFile()) Note(line, process, writers);
  }
  processes_.erase(process.pid);
  duplicates_.Forget(process.pid);
}

NcclSource::Readers& NcclSource::Rescan(const TrackedProcess& process) {
  Readers& readers = processes_.try_emplace(process.pid, process.pid).first->second;
  const auto parent = process.parent ? processes_.find(process.parent->pid) : processes_.end();
  std::optional<NcclMemory::Change> change =
      readers.memory.Rescan(parent == processes_.end() ? nullptr : &parent->second.memory);
  if (!change) return readers;
  readers.user_log.ForgetProgram();
  if (change->inherited) duplicates_.Inherit(process.pid, parent->first);
  for (pb::Library& library : change->loaded)
    new_libraries_.emplace_back(process.pid, std::move(library));
  return readers;
}

void NcclSource::ReadPipe() {
  if (pipe_) std::ranges::move(pipe_->Take(), std::back_inserter(piped_));
}

void NcclSource::ReadProcess(const ProcessRef& process) {
  auto& [memory, user_log] = Rescan(*process);
  // A framework that cannot pause may be in a later test already.
  if ((logs_in_test_output_ && process->first) || !memory.MayHaveWarned()) return;
  // The process may be running. A warning that comes meanwhile must be met in its log first.
  Reading& reading =
      readings_.emplace_back(Reading{.process = process, .last_errors = memory.TakeLastErrors()});
  reading.logged = user_log.ReadOwnFile();
  for (NcclLine& line : user_log.ReadStdoutBuffer()) {
    duplicates_.ExpectInOutput(line);
    reading.logged.push_back(std::move(line));
  }
  if (auto half = user_log.TakeCutHalf())
    duplicates_.ExpectCutInOutput(process->pid, *std::move(half));
}

void NcclSource::ReadAll() {
  ReadPipe();
  for (const ProcessRef& process : context_.tree.All()) ReadProcess(process);
  has_read_all_ = true;
}

void NcclSource::RecordAllNow() {
  ReadAll();
  Record();
}

NcclSource::Writer& NcclSource::FindWriter(pid_t pid, Writers& writers) {
  const auto [at, is_new] = writers.try_emplace(pid);
  Writer& writer = at->second;
  if (is_new && pid != 0) writer.process = context_.find(pid);
  if (is_new && writer.process) Rescan(*writer.process);
  RecordNewLibraries();
  return writer;
}

// A process that has set NCCL_DEBUG itself, and no file, expects the log on its stdout.
bool NcclSource::ExpectsItsLog(pid_t pid, Writers& writers) {
  Writer& writer = FindWriter(pid, writers);
  if (!writer.expects_its_log)
    writer.expects_its_log = writer.process && processes_.at(pid).user_log.DivertsOwnLog();
  return *writer.expects_its_log;
}

void NcclSource::Relay(const NcclLine& line, Writers& writers) {
  if (line.pid != 0) {
    // A passive witness may come too late for the process. The rank's output still gets its lines.
    const bool is_orphan = line.message.empty() && !FindWriter(line.pid, writers).process;
    last_relayed_ = is_orphan || ExpectsItsLog(line.pid, writers) ? line.pid : 0;
  } else if (!line.message.empty()) {
    last_relayed_ = 0;
  } else if (line.text.starts_with("NCCL version ")) {
    const std::vector<ProcessRef> all = context_.tree.All();
    const auto youngest = std::find_if(all.rbegin(), all.rend(), [&](const ProcessRef& process) {
      return Rescan(*process).memory.HasNccl() && ExpectsItsLog(process->pid, writers);
    });
    last_relayed_ = youngest == all.rend() ? 0 : (*youngest)->pid;
  }
  if (last_relayed_ == 0) return;
  if (!line.message.empty()) duplicates_.ExpectInOutput(line);
  pb::Notice notice;
  notice.set_output((line.message.empty() ? "" : "\n") + line.text + "\n");
  const bool delivered =
      ExpectsItsLog(last_relayed_, writers) && relay_.Queue(last_relayed_, notice.output());
  if (!delivered && !context_.spec.transparent()) context_.agent_link.Send(notice);
}

void NcclSource::Note(const NcclLine& line, const TrackedProcess& speaker, Writers& writers) {
  pb::NcclWarning warning;
  warning.set_pid(line.pid);
  warning.set_text(line.site.empty() ? line.message : line.message + " [" + line.site + "]");
  const ProcessRef& process = FindWriter(line.pid, writers).process;
  if (processes_.contains(line.pid)) {
    if (!duplicates_.IsNewInLog(line)) return;
    if (const auto author = processes_.at(line.pid).memory.Author(line))
      *warning.mutable_library() = *author;
  }
  tally_.Add(std::move(warning), (process ? *process : speaker).Whereabouts());
}

void NcclSource::RecordLibrary(pid_t pid, const pb::Library& library) {
  pb::Event event;
  event.mutable_library_loaded()->set_pid(pid);
  *event.mutable_library_loaded()->mutable_library() = library;
  context_.agent_link.Record(std::move(event));
}

void NcclSource::RecordNewLibraries() {
  for (const auto& [pid, library] : std::exchange(new_libraries_, {})) RecordLibrary(pid, library);
}

// So that those of a red test can be told from those that earlier tests had.
void NcclSource::RecordLibrariesAgain() {
  for (const auto& [pid, readers] : processes_) {
    for (const LoadedLibrary& loaded : readers.memory.Libraries())
      RecordLibrary(pid, loaded.library);
  }
}

bool NcclSource::AnyHasNccl() const {
  return std::ranges::any_of(processes_,
                             [](const auto& each) { return each.second.memory.HasNccl(); });
}

std::unique_ptr<EvidenceSource> MakeNcclSource(const EvidenceSource::Context& context) {
  return context.spec.listing() ? nullptr : std::make_unique<NcclSource>(context);
}

}  // namespace rankwatch
