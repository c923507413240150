#include "runner/witness/sources/python/traceback_source.h"

#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "runner/os/proc.h"
#include "runner/stack/traceback_reader.h"
#include "runner/text/phrases.h"
#include "runner/witness/sources/python/handler_search.h"
#include "runner/witness/sources/python/sequels.h"

namespace rankwatch {

namespace {

std::optional<pb::Handler> HandlerOf(const pb::Traceback& traceback, const TrackedProcess* writer) {
  constexpr size_t kLongestSource = 2 * 1024UL * 1024;
  const auto& stack = traceback.chain().rbegin()->stack();
  // multiprocessing's own handler is the end of its child.
  if (stack.empty() || stack.rbegin()->function() == "_bootstrap") return std::nullopt;
  const pb::Frame& frame = *stack.rbegin();
  const std::filesystem::path path =
      writer ? ProcPath(writer->pid, "cwd") / frame.file() : std::filesystem::path(frame.file());
  std::string source;
  if (frame.file() == "<string>" && writer) {
    const std::vector<std::string> words = ReadWords(writer->pid, "cmdline");
    const auto option = std::ranges::find(words, "-c");
    if (words.end() - option > 1) source = option[1];
  } else if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    source = ReadAt(Fd::Open(path, O_RDONLY | O_NONBLOCK).Get(), 0, kLongestSource);
  }
  return FindHandler(source, frame.line(), IsUncaught(traceback));
}

// Whether the process runs the script at whose top level the traceback starts.
bool RunsScriptOf(const TrackedProcess& process, const pb::Traceback& traceback) {
  const auto& stack = traceback.chain().rbegin()->stack();
  if (stack.empty() || stack.rbegin()->function() != "<module>") return false;
  const std::string& file = stack.rbegin()->file();
  return std::ranges::any_of(ReadWords(process.pid, "cmdline"), [&](const std::string& word) {
    return file == "<string>" ? word == "-c" : BaseName(word) == BaseName(file);
  });
}

// Keeps those of `candidates` that are `likely`, if there are any.
void Prefer(std::vector<ProcessRef>& candidates, const auto& likely) {
  std::vector<ProcessRef> kept;
  std::ranges::copy_if(candidates, std::back_inserter(kept), likely);
  if (!kept.empty()) candidates = std::move(kept);
}

class TracebackSource : public EvidenceSource {
 public:
  explicit TracebackSource(const Context& context)
      : context_(context), prefixes_(context.spec.log_patterns()) {}

  void OnOutput(std::string_view lines, const TrackedProcess& /*speaker*/) override {
    OnLogFile(lines);
  }

  void OnLogFile(std::string_view lines) override {
    for (TracebackReader::Reading& reading : reader_.Read(lines)) Hold(std::move(reading));
  }

  void OnTestEdge(TestEdge edge, const Session& /*session*/) override {
    if (edge != TestEdge::kStart) return;
    heard_in_test_ = flushes_in_test_ = 0;
    kinds_in_test_.clear();
  }

  void OnFailure(const pb::TestFailed& failure) override {
    Flush();
    sequels_.CatchUp();
    // The message may be cut before the exception, and the details may be switched off.
    if (!RecordQuoted(failure.details(), false)) RecordQuoted(failure.message(), true);
  }

  void OnProcess(const ProcessEvent& event) override {
    using Kind = ProcessEvent::Kind;
    constexpr int kMostFlushes = 128;
    if (event.kind == Kind::kSnapshot || event.kind == Kind::kStandstill) {
      Flush();
      sequels_.CatchUp();
    }
    if (event.kind == Kind::kExec || event.kind == Kind::kExit) sequels_.NoteRunning(event.process);
    if (event.kind == Kind::kGone && !event.process.traced) NoteUntracedEnd(event.process);
    const bool ends = event.kind == (event.process.traced ? Kind::kExit : Kind::kGone);
    if (!ends || (!event.process.end_matters && event.status.Succeeded())) return;
    if (event.process.end_matters) sequels_.NoteEnd(event.process);
    if (!event.status.Succeeded() && event.process.sessions.empty()) NoteFailingEnd(event.process);
    if (!event.process.sessions.empty()) sequels_.CatchUp();
    if (++flushes_in_test_ <= kMostFlushes) Flush();
  }

 private:
  static constexpr size_t kMostHeld = 64;

  struct Held {
    pb::Event event;
    std::vector<ProcessRef> writers;
    bool recorded = false;
  };

  // Its traceback may yet come through a pipe and a parent that prints it.
  void NoteFailingEnd(const TrackedProcess& process) {
    if (!ReadLink(process.pid, "fd/2").starts_with("pipe:") || !process.IsPython()) return;
    sequels_.NoteEnd(process);
    KeepAsWriter(process);
  }

  // What it printed last may be read only after it has gone.
  void NoteUntracedEnd(const TrackedProcess& process) {
    const auto& command = process.last_seen.command();
    if (process.sessions.empty() && !command.empty() && IsPythonModule(BaseName(command[0])))
      KeepAsWriter(process);
  }

  void KeepAsWriter(const TrackedProcess& process) {
    constexpr size_t kMostKept = 8;
    if (piped_.size() == kMostKept) piped_.pop_front();
    piped_.emplace_back(context_.agent_link.Now(), context_.sketch(process));
  }

  void Hold(TracebackReader::Reading reading) {
    pb::Traceback& traceback = reading.traceback;
    const auto [held, is_new] = held_.try_emplace(traceback.number());
    pb::Event& event = held->second.event;
    if (is_new) {
      // Of two that interleave, the one that began first may be complete last.
      const auto later = std::next(held);
      event.set_time_ns(later == held_.end() ? context_.agent_link.Now()
                                             : later->second.event.time_ns() - 1);
      if (!traceback.quoted()) FindWriters(reading, held->second);
    }
    traceback.mutable_writers()->Swap(event.mutable_traceback()->mutable_writers());
    *traceback.mutable_whereabouts() =
        is_new ? context_.tree.Speaker()->Whereabouts() : event.traceback().whereabouts();
    *event.mutable_traceback() = std::move(traceback);
    held->second.recorded = false;
    if (held_.size() > kMostHeld) held_.erase(held_.begin());
  }

  void FindWriters(const TracebackReader::Reading& reading, Held& held) {
    constexpr size_t kMostWriters = 16;
    constexpr int kMostSearches = 256;
    constexpr Nanos kLongestRelay = 5 * kSecond;
    const LogPrefix& prefix = reading.prefix;
    auto& writers = *held.event.mutable_traceback()->mutable_writers();
    const ProcessRef named = context_.tree.Find(prefix.pid);
    // Past the bound, a server that logs one for each request is not worth a search.
    const pb::PythonException& first = FirstException(reading.traceback);
    const bool is_novel =
        kinds_in_test_.size() < kMostSearches &&
        kinds_in_test_.emplace(first.type(), first.stack().empty() ? 0 : first.stack(0).line())
            .second;
    if (!named && ++heard_in_test_ > kMostSearches && !is_novel) return;
    held.writers = named ? std::vector{named} : PossibleWriters(reading.traceback);
    held.writers.resize(std::min(held.writers.size(), kMostWriters));
    for (const ProcessRef& process : held.writers) *writers.Add() = context_.sketch(*process);
    for (const auto& [time, process] : piped_) {
      if (!named && context_.agent_link.Now() - time < kLongestRelay) *writers.Add() = process;
    }
    const std::optional<int> rank = prefix.rank ? prefix.rank : prefixes_.RankIn(prefix.name);
    const auto is_another = [&](const pb::Process& one) {
      if (std::ranges::count(writers, prefix.pid, &pb::Process::pid) > 0)
        return one.pid() != prefix.pid;
      return rank && one.has_rank() && one.rank() != *rank;
    };
    std::vector<pb::Process> kept;
    std::ranges::remove_copy_if(writers, std::back_inserter(kept), is_another);
    writers.Assign(kept.begin(), kept.end());
    for (pb::Process& writer : writers) {
      if (rank && !writer.has_rank()) writer.set_rank(*rank);
      if (writer.label().empty()) writer.set_label(prefix.name);
      if (const ProcessRef process = context_.tree.Find(writer.pid())) process->FollowToEnd();
    }
  }

  // Output does not tell who wrote it, but the kernel counts how much each process has.
  std::vector<ProcessRef> PossibleWriters(const pb::Traceback& traceback) const {
    std::vector<ProcessRef> candidates = context_.tree.All();
    std::erase_if(candidates, [&](const ProcessRef& process) {
      if (process->examined || process->plumbing || !process->IsPython()) return true;
      const std::string counts = ReadFile(ProcPath(process->pid, "io")).value_or("");
      return KeyedNumber(counts, "wchar:").value_or(UINT64_MAX) < traceback.text().size() / 2;
    });
    Prefer(candidates,
           [&](const ProcessRef& process) { return RunsScriptOf(*process, traceback); });
    std::ranges::reverse(candidates);
    return candidates;
  }

  void Flush() {
    for (auto& [number, held] : held_) {
      if (std::exchange(held.recorded, true)) continue;
      pb::Event event = held.event;
      const TrackedProcess* writer = held.writers.empty() ? nullptr : held.writers.front().get();
      if (writer && !context_.tree.Find(writer->pid)) writer = nullptr;
      if (const std::optional<pb::Handler> handler = HandlerOf(event.traceback(), writer))
        *event.mutable_traceback()->mutable_handler() = *handler;
      context_.agent_link.Record(std::move(event));
    }
  }

  // With `any_uncaught`, also what a test has captured of a child's stderr.
  bool RecordQuoted(const std::string& text, bool any_uncaught) {
    bool any = false;
    for (TracebackReader::Reading& reading : TracebackReader(prefixes_).Read(text + "\n")) {
      if (any_uncaught && IsUncaught(reading.traceback)) reading.traceback.set_quoted(true);
      if (!reading.traceback.quoted()) continue;
      pb::Event event;
      *event.mutable_traceback() = std::move(reading.traceback);
      event.mutable_traceback()->set_number(--last_quoted_);
      *event.mutable_traceback()->mutable_whereabouts() = context_.tree.Speaker()->Whereabouts();
      context_.agent_link.Record(std::move(event));
      any = true;
    }
    return any;
  }

  Context context_;
  LogPrefixes prefixes_;
  TracebackReader reader_{prefixes_};
  Sequels sequels_{context_.tree, context_.agent_link};
  std::map<int, Held> held_;  // The latest, by number.
  std::deque<std::pair<Nanos, pb::Process>> piped_;
  int last_quoted_ = 0;  // These are numbered downwards.
  int heard_in_test_ = 0;
  std::set<std::pair<std::string, int>> kinds_in_test_;  // By type and line.
  int flushes_in_test_ = 0;
};

}  // namespace

std::unique_ptr<EvidenceSource> MakeTracebackSource(const EvidenceSource::Context& context) {
  return context.spec.listing() ? nullptr : std::make_unique<TracebackSource>(context);
}

}  // namespace rankwatch
