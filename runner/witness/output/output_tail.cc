#include "runner/witness/output/output_tail.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/marked_cut.h"

namespace rankwatch {
namespace {

constexpr size_t kMostOfAFile = 1024 * 1024UL;

FileId IdOf(int fd) {
  struct stat file{};
  fstat(fd, &file);
  return {file.st_dev, file.st_ino};
}

std::string EndOfOutput(std::string_view text) {
  // Open MPI's own backtrace would bury the last words too.
  static const LazyRE2 kBacktrace = {
      R"(\[\S+\] \*\*\* Process received signal \*\*\*\n(\[\S+:\d+\] .*\n)*)"};
  std::string words = WithoutFaulthandlerDumps(MarkedTail(text, LineBuffer::kKept));
  RE2::GlobalReplace(&words, *kBacktrace, "");
  return MarkedTail(words, OutputTail::kMostWords);
}

// Where the text of this job starts in the file behind a stream of `process`. Older text may be
// that of any earlier run.
std::uint64_t StartOfOwnText(const TrackedProcess& process, int stream, int file) {
  const std::uint64_t size = RegularFileSize(file).value_or(0);
  std::optional<std::uint64_t> start;
  for (const TrackedProcess* above = &process; above; above = above->parent.get()) {
    const auto found = above->output_starts.find(IdOf(file));
    if (found != above->output_starts.end()) start = found->second;
  }
  if (start) return *start <= size ? *start : 0;
  // It was opened at a moment that nobody saw.
  const std::string info =
      ReadFile(ProcPath(process.pid, "fdinfo/" + std::to_string(stream))).value_or("");
  if ((KeyedNumber(info, "flags:", 8).value_or(0) & O_APPEND) == 0) return 0;
  struct statx facts{};
  statx(file, "", AT_EMPTY_PATH, STATX_BTIME, &facts);
  const Nanos age = WallNow() - (facts.stx_btime.tv_sec * kSecond) - facts.stx_btime.tv_nsec;
  const std::shared_ptr<Session> session = process.EnclosingSession();
  constexpr Nanos kFileClockTick = 10 * kMillisecond;
  return session && age <= MonotonicNow() - session->test_started + kFileClockTick ? 0 : size;
}

}  // namespace

void OutputTail::PassOn(std::string_view bytes) {
  passed_on_.mutable_output()->assign(bytes);
  agent_link_.Send(passed_on_);
}

void OutputTail::HearWorker(std::string_view bytes, const TrackedProcess& process) {
  worker_bytes_since_dump_ += bytes.size();
  const std::string_view lines = worker_.Append(bytes);
  // Between tests pytest repeats what it captured, as part of its account of a failure.
  const std::shared_ptr<Session> session = process.EnclosingSession();
  if (!session || !session->capture_files[0].file || session->in_test) HearLines(lines, process);
}

void OutputTail::HearCaptured(std::string_view bytes, Session& session,
                              const TrackedProcess& process) {
  HearLines(session.captured.Append(bytes), process);
}

void OutputTail::HearLines(std::string_view lines, const TrackedProcess& process) {
  kv_.Hear(lines, process);
  for (const auto& source : sources_) source->OnOutput(lines, process);
}

void OutputTail::NoteStreams(TrackedProcess& process) {
  for (const char* stream : {"fd/1", "fd/2"}) {
    struct stat file{};
    if (stat(ProcPath(process.pid, stream).c_str(), &file) == 0 && S_ISREG(file.st_mode))
      process.output_starts.emplace(FileId(file.st_dev, file.st_ino), file.st_size);
  }
}

std::string OutputTail::Of(const TrackedProcess& process) {
  std::string words;
  for (auto session = process.EnclosingSession(); session && words.empty();
       session = session->outer) {
    words = session->captured.Tail();
  }
  const std::shared_ptr<Session> session = process.EnclosingSession();
  if (!session || !session->capture_files[0].file || session->finished) words += worker_.Tail();
  words += ReadOwnFiles(process);
  kv_.Flush();
  return EndOfOutput(words);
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

// Covers a process that logs to a file of its own, pytest's capfd, and GoogleTest's CaptureStderr.
std::string OutputTail::ReadOwnFiles(const TrackedProcess& process) {
  std::set<FileId> known;
  for (auto session = process.EnclosingSession(); session; session = session->outer) {
    for (const auto& capture : session->capture_files) known.insert(IdOf(capture.file.Get()));
  }
  std::string text;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const std::filesystem::path path = ProcPath(process.pid, "fd/" + std::to_string(stream));
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) continue;
    const Fd file = Fd::Open(path, O_RDONLY);
    const std::uint64_t size = RegularFileSize(file.Get()).value_or(0);
    if (!known.insert(IdOf(file.Get())).second) continue;
    const std::uint64_t recent = size - std::min<std::uint64_t>(size, kMostOfAFile);
    text += ReadAt(file.Get(), std::max(recent, StartOfOwnText(process, stream, file.Get())),
                   kMostOfAFile);
  }
  kv_.Hear(text, process);
  return text;
}

}  // namespace rankwatch
