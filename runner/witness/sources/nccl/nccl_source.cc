#include "runner/witness/sources/nccl/nccl_source.h"

#include <unistd.h>

#include <algorithm>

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

size_t HashOfLine(const NcclLine& line) { return std::hash<std::string>()(line.text); }

}  // namespace

NcclSource::NcclSource(Parts parts) : parts_(std::move(parts)), tally_(parts_.agent_link) {
  const std::filesystem::path log = parts_.scratch / kNcclPipeName;
  pipe_.emplace(log);
  const bool native = parts_.spec.entry().framework() == pb::Framework::gtest;
  if (pipe_->Descriptor() < 0 || !DivertNcclLog(parts_.invocation, log, native)) pipe_.reset();
}

void NcclSource::OnLaunch(int output) {
  if (output < 0 || parts_.spec.entry().framework() != pb::Framework::gtest ||
      UsesListener(parts_.spec))
    return;
  logs_in_gtest_output_ = pipe_ || NcclWarnsOnStdout(parts_.invocation);
  if (pipe_) pipe_->MergeInto(output);
}

void NcclSource::Hear(std::string_view lines, const TrackedProcess& speaker) {
  Writers writers;
  for (const NcclLine& line : FindNcclWarnings(lines)) {
    // An inner pytest repeats what it captured, in the output of the test around it.
    const int depth = speaker.Whereabouts().tests_size();
    const bool is_echo = depths_.emplace(HashOfLine(line), depth).first->second > depth;
    const auto writer = processes_.find(line.pid);
    const bool was_noted = unprinted_.extract(HashOfLine(line)) ||
                           (writer != processes_.end() && writer->second.IsRestOfCutLine(line));
    if (!is_echo && !was_noted) Note(line, speaker, writers);
  }
}

bool NcclSource::AtPause() {
  ExamineAll();
  return AnyHasNccl();
}

void NcclSource::Tick() {
  constexpr size_t kMostSeen = 4096;
  relay_.Flush();
  if (MonotonicNow() < next_scan_) return;
  next_scan_ = MonotonicNow() + kSecond;
  if (depths_.size() > kMostSeen) depths_.clear();
  if (unprinted_.size() > kMostSeen) unprinted_.clear();
  ExamineAll(true);
}

void NcclSource::BeforeTurn(const Session& session, Turn turn) {
  const bool has_paused = session.kind == Session::Kind::kPytest;
  if (!has_paused && (turn == Turn::kFailure || (turn == Turn::kFinish && AnyHasNccl())))
    ExamineAll();
  if (turn == Turn::kFailure) RecordLibrariesAgain();
}

void NcclSource::BeforeLook(pb::Look::Reason reason) {
  if (reason == pb::Look::STUCK_CHECK) return;
  ExamineAll();
  RecordLibrariesAgain();
}

void NcclSource::OnExit(const TrackedProcess& process, WaitStatus status) {
  ReadPipe(true);
  if (!IsLarge(process.pid) && !processes_.contains(process.pid)) return;
  if (Rescan(process).HasNccl()) {
    parts_.catch_up();
    Examine(process);
  }
  if (status.Succeeded() && !process.Whereabouts().in_session()) return;
  tally_.Flush();
  if (process.sessions.empty()) return;
  ExamineAll();
  RecordLibrariesAgain();
}

void NcclSource::OnGone(const TrackedProcess& process) {
  const auto known = processes_.find(process.pid);
  if (known == processes_.end()) return;
  // A passive witness has not seen it exit.
  if (!process.traced && known->second.HasNccl()) {
    ReadPipe(false);
    Writers writers;
    for (const NcclLine& line : known->second.ReadOwnFile()) Note(line, process, writers);
  }
  processes_.erase(process.pid);
}

void NcclSource::Finish() {
  ReadPipe(false);
  tally_.Flush();
  // A tracing witness stays for as long as anything is left.
  if (pipe_ && parts_.spec.transparent() && !parts_.tree.Empty() && !parts_.tree.First()->traced)
    pipe_->Bequeath();
}

void NcclSource::ReadPipe(bool may_catch_up) {
  const std::vector<NcclLine> lines = pipe_ ? pipe_->Take() : std::vector<NcclLine>();
  if (lines.empty()) return;
  // A test is announced before it logs.
  if (may_catch_up) parts_.catch_up();
  Writers writers;
  const ProcessRef speaker = parts_.speaker();
  for (const NcclLine& line : lines) {
    Relay(line, writers);
    if (!line.message.empty()) Note(line, *speaker, writers);
  }
  relay_.Flush();
}

NcclSource::Writer& NcclSource::FindWriter(pid_t pid, Writers& writers) {
  const auto [at, is_new] = writers.try_emplace(pid);
  Writer& writer = at->second;
  if (is_new && pid != 0) writer.process = parts_.find(pid);
  if (is_new && writer.process) Rescan(*writer.process);
  return writer;
}

// A process that has set NCCL_DEBUG itself, and no file, expects the log on its stdout.
bool NcclSource::ExpectsItsLog(pid_t pid, Writers& writers) {
  Writer& writer = FindWriter(pid, writers);
  if (!writer.expects_its_log)
    writer.expects_its_log = writer.process && processes_.at(pid).DivertsOwnLog();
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
    const std::vector<ProcessRef> all = parts_.tree.All();
    const auto youngest = std::find_if(all.rbegin(), all.rend(), [&](const ProcessRef& process) {
      return Rescan(*process).HasNccl() && ExpectsItsLog(process->pid, writers);
    });
    last_relayed_ = youngest == all.rend() ? 0 : (*youngest)->pid;
  }
  if (last_relayed_ == 0) return;
  if (!line.message.empty()) unprinted_.insert(HashOfLine(line));
  pb::Notice notice;
  notice.set_output((line.message.empty() ? "" : "\n") + line.text + "\n");
  const bool delivered =
      ExpectsItsLog(last_relayed_, writers) && relay_.Queue(last_relayed_, notice.output());
  if (!delivered && !parts_.spec.transparent()) parts_.agent_link.Send(notice);
}

NcclProcess& NcclSource::Rescan(const TrackedProcess& process) {
  NcclProcess& known = processes_.try_emplace(process.pid, process.pid).first->second;
  const auto parent = process.parent ? processes_.find(process.parent->pid) : processes_.end();
  for (const pb::Library& library :
       known.Rescan(parent == processes_.end() ? nullptr : &parent->second)) {
    RecordLibrary(process.pid, library);
  }
  return known;
}

void NcclSource::Examine(const TrackedProcess& process, bool may_catch_up) {
  NcclProcess& known = Rescan(process);
  // GoogleTest may be in a later test already.
  if ((logs_in_gtest_output_ && process.first) || !known.MayHaveWarned()) return;
  std::vector<NcclLine> lines = known.ReadOwnFile();
  for (NcclLine& line : known.ReadStdoutBuffer()) {
    unprinted_.insert(HashOfLine(line));
    lines.push_back(std::move(line));
  }
  if (may_catch_up && !lines.empty()) parts_.catch_up();
  Writers writers;
  for (const NcclLine& line : lines) Note(line, process, writers);
  if (!processes_.contains(process.pid)) return;  // Catching up may find it gone.
  std::vector<pb::NcclWarning> unlogged = processes_.at(process.pid).TakeUnlogged();
  if (may_catch_up && !unlogged.empty()) parts_.catch_up();
  for (pb::NcclWarning& warning : unlogged) {
    warning.set_pid(process.pid);
    tally_.Add(std::move(warning), process.Whereabouts());
  }
}

void NcclSource::ExamineAll(bool may_catch_up) {
  ReadPipe(may_catch_up);
  for (const ProcessRef& process : parts_.tree.All()) Examine(*process, may_catch_up);
  tally_.Flush();
}

void NcclSource::Note(const NcclLine& line, const TrackedProcess& speaker, Writers& writers) {
  pb::NcclWarning warning;
  warning.set_pid(line.pid);
  warning.set_text(line.site.empty() ? line.message : line.message + " [" + line.site + "]");
  const ProcessRef& process = FindWriter(line.pid, writers).process;
  if (processes_.contains(line.pid)) {
    NcclProcess& known = processes_.at(line.pid);
    if (!known.Logged(line)) return;
    if (const auto author = known.Author(line)) *warning.mutable_library() = *author;
  }
  tally_.Add(std::move(warning), (process ? *process : speaker).Whereabouts());
}

void NcclSource::RecordLibrary(pid_t pid, const pb::Library& library) {
  pb::Event event;
  event.mutable_library_loaded()->set_pid(pid);
  *event.mutable_library_loaded()->mutable_library() = library;
  parts_.agent_link.Record(std::move(event));
}

// So that those of a red test can be told from those that earlier tests had.
void NcclSource::RecordLibrariesAgain() {
  for (const auto& [pid, process] : processes_) {
    for (const LoadedLibrary& loaded : process.Libraries()) RecordLibrary(pid, loaded.library);
  }
}

bool NcclSource::AnyHasNccl() const {
  return std::ranges::any_of(processes_, [](const auto& each) { return each.second.HasNccl(); });
}

}  // namespace rankwatch
