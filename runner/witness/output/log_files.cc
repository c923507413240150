#include "runner/witness/output/log_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <set>

#include "runner/os/proc.h"

namespace rankwatch {

namespace {

constexpr size_t kMostOfAFile = 1024 * 1024UL;

FileId IdOf(int fd) {
  struct stat file{};
  fstat(fd, &file);
  return {file.st_dev, file.st_ino};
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

std::filesystem::path StreamPath(pid_t pid, int stream) {
  return ProcPath(pid, stream == STDOUT_FILENO ? "fd/1" : "fd/2");
}

// Empty unless the stream leads to a regular file.
std::optional<struct stat> FileOfStream(pid_t pid, int stream) {
  struct stat file{};
  const bool is_file = stat(StreamPath(pid, stream).c_str(), &file) == 0 && S_ISREG(file.st_mode);
  return is_file ? std::optional(file) : std::nullopt;
}

std::set<FileId> CaptureFilesOf(const TrackedProcess& process) {
  std::set<FileId> files;
  for (auto session = process.EnclosingSession(); session; session = session->outer) {
    for (const auto& capture : session->capture_files) {
      if (capture.file) files.insert(IdOf(capture.file.Get()));
    }
  }
  return files;
}

}  // namespace

void LogFiles::NoteExec(TrackedProcess& process) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const std::optional<struct stat> file = FileOfStream(process.pid, stream);
    if (!file) continue;
    const FileId id(file->st_dev, file->st_ino);
    process.output_starts.emplace(id, file->st_size);
    NoteStream(process, stream, id);
  }
}

void LogFiles::Note(const TrackedProcess& process) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const std::optional<struct stat> file = FileOfStream(process.pid, stream);

    if (!file) continue;
    NoteStream(process, stream, {file->st_dev, file->st_ino});
  }
}

void LogFiles::NoteStream(const TrackedProcess& process, int stream, const FileId& id) {
  if (CaptureFilesOf(process).contains(id)) return;
  const auto [log, is_new] = logs_.try_emplace(id);
  log->second.writers[process.pid] = stream;
  if (!is_new) return;
  const Fd opened = Fd::Open(StreamPath(process.pid, stream), O_RDONLY | O_NONBLOCK);
  log->second.read = StartOfOwnText(process, stream, opened.Get());
}

void LogFiles::Read(const std::function<void(std::string_view)>& hear) {
  // A file with no known writer keeps its place, for a forked child that is noted later.
  constexpr size_t kMostRemembered = 256;
  if (logs_.size() > kMostRemembered)
    std::erase_if(logs_, [](const auto& log) { return log.second.writers.empty(); });
  for (auto& [id, log] : logs_) {
    for (; !log.writers.empty(); log.writers.erase(log.writers.begin())) {
      const auto [pid, stream] = *log.writers.begin();
      const ProcessRef writer = tree_.Find(pid);
      // Between tests pytest repeats what it captured.
      if (writer && !writer->sessions.empty() && !writer->sessions.back()->in_test) continue;
      const std::optional<struct stat> file = writer ? FileOfStream(pid, stream) : std::nullopt;
      if (!file || FileId(file->st_dev, file->st_ino) != id) continue;
      const auto size = static_cast<std::uint64_t>(file->st_size);
      if (size < log.read) log.read = 0;
      if (size == log.read) break;
      log.read = size - std::min<std::uint64_t>(size - log.read, kMostOfAFile);
      const Fd opened = Fd::Open(StreamPath(pid, stream), O_RDONLY | O_NONBLOCK);
      std::string bytes = ReadAt(opened.Get(), log.read, size - log.read);
      // An unfinished line waits, unless it is a progress bar's or is long.
      const size_t whole = bytes.find_last_of("\r\n") + 1;
      if (bytes.size() - whole < LineBuffer::kKept) bytes.resize(whole);
      log.read += bytes.size();
      hear(bytes);
      break;
    }
  }
}

std::string LogFiles::EndOf(const TrackedProcess& process) {
  constexpr std::uint64_t kMost = LineBuffer::kKept + 1;
  std::set<FileId> known = CaptureFilesOf(process);
  std::string text;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!FileOfStream(process.pid, stream)) continue;
    const Fd file = Fd::Open(StreamPath(process.pid, stream), O_RDONLY | O_NONBLOCK);
    const std::uint64_t size = RegularFileSize(file.Get()).value_or(0);
    if (!known.insert(IdOf(file.Get())).second) continue;
    const std::uint64_t recent = size - std::min(size, kMost);
    text +=
        ReadAt(file.Get(), std::max(recent, StartOfOwnText(process, stream, file.Get())), kMost);
  }
  return text;
}

}  // namespace rankwatch
