#include "runner/verdict/causes/place.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "runner/stack/frames.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

constexpr size_t kShownFrames = 3;

Stack OutsideCommunication(const pb::Thread& thread) {
  const Stack stack = WithoutWaitingLibraries(thread);
  // Python's frames name the collective.
  if (!TorchCollective(thread.python_stack()).empty()) return {};
  return {stack.begin() + CommunicationEntry(stack).value_or(0), stack.end()};
}

// Down to the first few frames that are not a library's, with one of those on top.
std::vector<pb::Frame> TellingPythonFrames(const pb::Thread& thread) {
  std::vector<pb::Frame> frames = OwnPythonFrames(thread.python_stack());
  std::erase_if(frames,
                [](const pb::Frame& frame) { return frame.file().ends_with("/c10d_logger.py"); });
  const auto first_own = std::ranges::find_if_not(frames, IsWaitingLibrary);
  if (first_own != frames.end() && first_own != frames.begin())
    frames.erase(frames.begin(), first_own - 1);
  frames.resize(std::min(frames.size(), kShownFrames));
  return frames;
}

// For a stack with none of the user's functions: the C library's as its caller knows it.
pb::Frame OutermostCall(const Stack& stack) {
  const auto caller = std::ranges::find_if(stack, [&](const pb::Frame& frame) {
    return frame.module() != stack[0].module() || frame.function().starts_with("__libc_start") ||
           frame.function() == "start_thread";
  });
  pb::Frame call = caller == stack.begin() ? stack[0] : *(caller - 1);
  static const LazyRE2 kInternal = {R"(^_+(GI_+|libc_|new_)*)"};
  if (call.module().starts_with("libc.so")) {
    RE2::Replace(call.mutable_function(), *kInternal, "");
    call.clear_file();
    call.clear_line();
  }
  return call;
}

std::string PolledPhrase(const pb::Wait& wait, const std::string& peers) {
  if (wait.kind() == pb::Wait::PORT)
    return wait.detail() + (peers.empty() ? ", on which no process of the test listens"
                                          : ", on which " + peers + " listens");
  if (wait.kind() == pb::Wait::MISSING_FILE) return wait.detail() + ", which does not exist";
  constexpr double kHourS = 3600;
  const double age_s = wait.file_age_s();
  return fmt::format(
      "{}, which was last changed {} earlier{}", wait.detail(),
      age_s < kHourS ? SecondsPhrase(age_s) : fmt::format("{:.0f} h", age_s / kHourS),
      peers.empty() ? "" : " and is open in " + peers);
}

std::string Peers(const pb::Wait& wait) {
  return fmt::format("{} {}", wait.peers_size() == 1 ? "pid" : "pids",
                     fmt::join(wait.peers(), ", "));
}

}  // namespace

std::string PlaceOf(const pb::Thread& thread) {
  if (std::string call = TorchCollective(thread.python_stack()); !call.empty()) return call;
  if (std::string call = CommunicationCall(thread.native_stack()); !call.empty()) return call;
  const std::vector<pb::Frame> native = OwnNativeFrames(WithoutWaitingLibraries(thread));
  for (const pb::Frame& frame : native) {
    if (!frame.function().empty()) return ShortName(frame);
  }
  const std::vector<pb::Frame> python = TellingPythonFrames(thread);
  const auto own = std::ranges::find_if_not(python, IsWaitingLibrary);
  if (!python.empty()) return (own == python.end() ? python.front() : *own).function();
  return thread.native_stack().empty() ? "" : ShortName(OutermostCall(thread.native_stack()));
}

bool IsCommunicating(const pb::Thread& thread) {
  const auto in_mpi4py = [](const pb::Frame& frame) {
    return frame.file().find("/mpi4py/") != std::string::npos;
  };
  return CommunicationEntry(thread.native_stack()) || thread.wait().kind() == pb::Wait::SOCKET ||
         !TorchCollective(thread.python_stack()).empty() ||
         (!thread.python_stack().empty() && in_mpi4py(thread.python_stack(0)));
}

std::vector<pb::Frame> WhereOf(const pb::Thread& thread, bool faulted) {
  std::vector<pb::Frame> frames =
      OwnNativeFrames(faulted ? thread.native_stack() : OutsideCommunication(thread));
  const std::vector<pb::Frame> python = TellingPythonFrames(thread);
  // Recursion would fill the line with one name, and unnamed frames say little after the first.
  const auto same = [](const pb::Frame& one, const pb::Frame& other) {
    return one.function() == other.function() || other.function().empty();
  };
  frames.erase(std::unique(frames.begin(), frames.end(), same), frames.end());
  frames.resize(std::min(frames.size(), kShownFrames));
  frames.insert(frames.end(), python.begin(), python.end());
  if (frames.empty() && !thread.native_stack().empty())
    frames.push_back(faulted ? thread.native_stack(0) : OutermostCall(thread.native_stack()));
  return frames;
}

std::string WaitPhrase(const pb::Process& process, const pb::Thread& thread) {
  if (!process.stop_signal().empty())
    return "SIGCONT, having been stopped by " + process.stop_signal();
  if (CommunicationEntry(thread.native_stack())) return "";
  const pb::Wait& wait = thread.wait();
  const bool known = !wait.peers().empty();
  switch (wait.kind()) {
    case pb::Wait::CHILD:
      // A loop over children stops at the first that lives.
      return known && !wait.polls() ? "its child, " + Peers(wait) : "a child";
    case pb::Wait::THREAD:
      if (!known || wait.peers(0) == thread.tid()) return "a mutex that it holds itself";
      return fmt::format(wait.detail().empty() ? fmt::runtime("the end of thread {}")
                                               : fmt::runtime("a mutex that thread {} holds"),
                         wait.peers(0));
    case pb::Wait::LOCK:
      return known ? "a semaphore or lock shared with " + Peers(wait) : "a lock or condition";
    case pb::Wait::GIL:
      return fmt::format("the GIL, which thread {} holds", fmt::join(wait.peers(), ""));
    case pb::Wait::PORT:
    case pb::Wait::MISSING_FILE:
    case pb::Wait::PRESENT_FILE:
      return PolledPhrase(wait, known ? Peers(wait) : "");
    case pb::Wait::PIPE_READ:
      return known ? "an empty pipe from " + Peers(wait) : "an empty pipe";
    case pb::Wait::PIPE_WRITE:
      return known ? "a full pipe to " + Peers(wait) : "a full pipe";
    case pb::Wait::SOCKET:
      return known ? "a socket to " + Peers(wait) : "a socket";
    case pb::Wait::POLL:
      return known ? "input from " + Peers(wait) : "";
    case pb::Wait::FILE_LOCK:
      return "a lock on " + wait.detail() + (known ? " that " + Peers(wait) + " holds" : "");
    case pb::Wait::DISK:
      return fmt::format("the kernel, uninterruptibly ({})", wait.detail());
    default:
      return "";
  }
}

std::string LikenessOf(const pb::Thread& thread) {
  const bool moving = thread.wait().kind() == pb::Wait::RUNNING && !IsCommunicating(thread);
  std::string likeness = PlaceOf(thread);
  for (const pb::Frame& frame : OwnNativeFrames(OutsideCommunication(thread))) {
    likeness += "\n" + (frame.function().empty() ? frame.module() : frame.function());
  }
  for (const pb::Frame& frame : thread.python_stack()) {
    likeness +=
        fmt::format("\n{} {} {}", frame.file(), frame.function(), moving ? 0 : frame.line());
  }
  return likeness;
}

}  // namespace rankwatch
