#include "runner/witness/output/output_tail.h"

#include <re2/re2.h>

#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/marked_cut.h"
#include "runner/witness/output/line_shape.h"

namespace rankwatch {
namespace {

std::string EndOfOutput(std::string_view text) {
  // The backtraces of Open MPI and of TVM's FFI would bury the last words too.
  static const LazyRE2 kBacktrace = {
      R"(\[\S+\] \*\*\* Process received signal \*\*\*\n(\[\S+:\d+\] .*\n)*|)"
      R"(!+ .*Segfault.* !+\n(  File ".*\n)*)"};
  std::string words = WithoutFaulthandlerDumps(MarkedTail(text, LineBuffer::kKept));
  RE2::GlobalReplace(&words, *kBacktrace, "");
  return MarkedTail(WithoutRepeats(words), OutputTail::kMostWords);
}

}  // namespace

void OutputTail::PassOn(std::string_view bytes) {
  passed_on_.mutable_output()->assign(bytes);
  agent_link_.Send(passed_on_);
}

void OutputTail::HearWorker(std::string_view bytes, const TrackedProcess& process) {
  worker_bytes_since_dump_ += bytes.size();
  NoteBytes(bytes);
  const std::string_view lines = worker_.Append(bytes);
  // Between tests pytest repeats what it captured, as part of its account of a failure.
  const std::shared_ptr<Session> session = process.EnclosingSession();
  if (!session || !session->capture_files[0].file || session->in_test) HearLines(lines, process);
}

void OutputTail::HearCaptured(std::string_view bytes, Session& session,
                              const TrackedProcess& process) {
  NoteBytes(bytes);
  HearLines(session.captured.Append(bytes), process);
}

void OutputTail::HearLines(std::string_view lines, const TrackedProcess& process) {
  kv_.Hear(lines, process);
  own_lines_.Hear(lines);
  for (const auto& source : sources_) source->OnOutput(lines, process);
  if (!streams_ || lines.empty() || agent_link_.IsCongested()) return;
  pb::Notice notice;
  notice.set_streamed(true);
  notice.mutable_output()->assign(lines);
  agent_link_.Send(notice);
}

void OutputTail::NoteBytes(std::string_view bytes) {
  heard_bytes_ += bytes.size();
  recent_.Add(bytes);
}

void OutputTail::ReadLogFiles() {
  log_files_.Read([this](std::string_view lines) {
    NoteBytes(lines);
    kv_.Hear(lines, *tree_.Speaker());
    own_lines_.Hear(lines);
    for (const auto& source : sources_) source->OnLogFile(lines);
  });
}

void OutputTail::CatchUpWith(const TrackedProcess& process) {
  log_files_.Note(process);
  ReadLogFiles();
  own_lines_.Sort();
}

std::string OutputTail::Of(const TrackedProcess& process) {
  CatchUpWith(process);
  std::string words;
  for (auto session = process.EnclosingSession(); session && words.empty();
       session = session->outer) {
    words = session->captured.Tail();
  }
  const std::shared_ptr<Session> session = process.EnclosingSession();
  if (!session || !session->capture_files[0].file || session->finished) words += worker_.Tail();
  words += LogFiles::EndOf(process);
  kv_.Flush();
  return EndOfOutput(own_lines_.Narrowed(MarkedTail(words, LineBuffer::kKept), process.pid));
}

std::string OutputTail::OnlyOf(const TrackedProcess& process) {
  constexpr size_t kMostOfEach = 2048;
  const std::string own = own_lines_.Narrowed(LogFiles::EndOf(process), process.pid);
  return MarkedTail(EndOfOutput(own), kMostOfEach);
}

std::string OutputTail::OfWorker() {
  kv_.Flush();
  return EndOfOutput(worker_.Tail());
}

void OutputTail::CollectDumpsIn(const std::filesystem::path& folder) {
  dumps_ = folder;
  std::filesystem::create_directory(folder);
}

std::vector<pid_t> OutputTail::DumpOwners() const { return NumberedEntries(dumps_); }

std::optional<FaulthandlerDump> OutputTail::TakeDump(pid_t pid) {
  if (dumps_.empty()) return std::nullopt;
  const std::filesystem::path file = dumps_ / std::to_string(pid);
  const std::string text = ReadFile(file).value_or("");
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
  if (text.empty()) return std::nullopt;
  PassOn(text);  // Where faulthandler would have put it.
  return ParseFaulthandlerDump(ValidText(text));
}

std::optional<FaulthandlerDump> OutputTail::FindDump(pid_t pid) {
  const size_t fresh = std::exchange(worker_bytes_since_dump_, 0);
  if (std::optional<FaulthandlerDump> dump = TakeDump(pid)) return dump;
  return ParseFaulthandlerDump(TextTail(worker_.Tail(), fresh));
}

}  // namespace rankwatch
