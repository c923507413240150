#include "runner/witness/snapshot/python_probe.h"

namespace rankwatch {

namespace {

constexpr std::string_view kWaitsScript =
#include <google/protobuf/util/json_util.h>
#include <re2/re2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <string>

#include "embedded/python_waits.py.inc"
#include "runner/os/proc.h"
#include "runner/stack/frames.h"
#include "runner/witness/unwind/unwinder.h"
    ;  // NOLINT(whitespace/semicolon)

// What to ask a thread; empty for nothing.
std::string QuestionFor(const pb::Thread& thread) {
  static const LazyRE2 kJoin = {
      R"(/threading\.py:(Thread\.)?(join|_wait_for_tstate_lock|_shutdown)$)"};
  static const LazyRE2 kLoop = {R"(/(asyncio/(base_events|runners)|uvloop/__init__)\.py:)"};
  const auto is_at = [&](int depth, const LazyRE2& place) {
    const Stack& stack = thread.python_stack();
    return depth < stack.size() &&
           RE2::PartialMatch(stack[depth].file() + ":" + stack[depth].function(), *place);
  };
  if (thread.wait().kind() == pb::Wait::LOCK && is_at(0, kJoin)) return "join";
  const bool rests =
      thread.wait().kind() == pb::Wait::POLL || thread.wait().kind() == pb::Wait::SOCKET;
  return rests && (is_at(0, kLoop) || is_at(1, kLoop)) ? "tasks" : "";
}

// Runs a held thread to the script's answer, or to the return of its call.
std::optional<std::string> RunToAnswer(pid_t tid, Tracer& tracer) {
  constexpr int kMostStops = 4000;
  constexpr size_t kLongestAnswer = 1024 * 1024UL;
  for (int stops = 0; stops < kMostStops; ++stops) {
    const int stop = tracer.Advance(tid);
    const std::optional<Registers> registers = Registers::OfThread(tid);
    if (stop == 0 || !registers) break;
    if (stop != Tracer::kSyscallStop)
      return registers->ProgramCounter() == 0 ? std::optional("") : std::nullopt;
    const SystemCall call = registers->Call();
    if (call.number == SYS_write && static_cast<int>(call.arguments[0]) == -2)
      return ReadMemory(tid, call.arguments[1],
                        std::min<size_t>(call.arguments[2], kLongestAnswer));
  }
  return std::nullopt;
}

pb::Process AskInterpreter(pid_t tid, const std::string& question, Tracer& tracer) {
  constexpr size_t kRedZone = 256;
  const std::string code = "exec(r'''" + std::string(kWaitsScript) + "\nanswer('" + question +
                           "')\n''', {'__name__': 'rankwatch'})" + '\0';
  Unwinder unwinder(tid);
  std::optional<Registers> registers = Registers::OfThread(tid);
  const std::uint64_t place = registers ? registers->StackPointer() - kRedZone - code.size() : 0;
  std::optional<std::string> answer;
  if (!registers || !WriteMemory(tid, place, code)) return {};
  for (const char* function : {"PyGILState_Ensure", "PyRun_SimpleString"}) {
    const std::optional<std::uint64_t> address = unwinder.PythonAddress(function);
    if (address) registers->IssueCall(tid, *address, place, place);
    answer = address ? RunToAnswer(tid, tracer) : std::nullopt;
    if (!answer) return {};
  }
  pb::Process told;
  return google::protobuf::util::JsonStringToMessage(*answer, &told).ok() ? told : pb::Process();
}

// A server's first task only keeps it alive, whereas a test's is the test.
int TellingTask(const pb::Process& process, const pb::Process& tasks) {
  const auto rests = [](const pb::Thread& task) {
    const Stack& stack = task.python_stack();
    return stack.empty() ||
           (IsStandardLibrary(stack[0]) &&
            (stack[0].function() == "sleep" || stack[0].function() == "serve_forever"));
  };
  if (process.whereabouts().in_session() || !rests(tasks.threads(0))) return 0;
  int newest = tasks.threads_size() - 1;
  while (newest > 0 && rests(tasks.threads(newest))) --newest;
  return newest;
}

bool WaitsForGil(const pb::Thread& thread) {
  const Stack& stack = thread.native_stack();
  const auto caller = std::ranges::find_if(stack, IsPythonModule, &pb::Frame::module);
  if (caller == stack.end() || !OwnNativeFrames(stack).empty()) return false;
  // No other lock of the interpreter is a condition variable.
  return HasFunction({stack.begin(), std::min(caller + 2, stack.end())},
                     R"(\w*pthread_cond_timedwait\w*|take_gil|PyEval_(Restore|Acquire)Thread)");
}

}  // namespace

bool ProbePython(pb::Process& process, int index, Tracer& tracer) {
  pb::Thread& thread = *process.mutable_threads(index);
  const std::string question = QuestionFor(thread);
  if (question.empty()) return false;
  const pb::Process told = AskInterpreter(thread.tid(), question, tracer);
  if (told.threads().empty()) return true;
  if (question == "join") {
    thread.mutable_wait()->set_kind(pb::Wait::THREAD);
    thread.mutable_wait()->add_peers(told.threads(0).tid());
    return true;
  }
  // A loop always watches a socket of its own.
  if (thread.wait().peers().empty()) thread.mutable_wait()->set_kind(pb::Wait::POLL);
  const int telling = TellingTask(process, told);
  Stack stack = told.threads(telling).python_stack();
  stack.MergeFrom(thread.python_stack());
  thread.mutable_python_stack()->Swap(&stack);
  for (int other = 0; other < told.threads_size(); ++other) {
    if (other == telling) continue;
    pb::Thread& task = *process.add_threads() = told.threads(other);
    task.set_tid(thread.tid());
    task.set_is_task(true);
  }
  return true;
}

void MarkGilWaits(pb::Process& process) {
  const auto holder = std::ranges::find_if(process.threads(), &pb::Thread::holds_gil);
  // One that runs Python code hands it over every few milliseconds.
  if (holder == process.threads().end() || (holder->wait().kind() == pb::Wait::RUNNING &&
                                            OwnNativeFrames(holder->native_stack()).empty()))
    return;
  for (pb::Thread& thread : *process.mutable_threads()) {
    if (thread.holds_gil() || !WaitsForGil(thread)) continue;
    thread.mutable_wait()->Clear();
    thread.mutable_wait()->set_kind(pb::Wait::GIL);
    thread.mutable_wait()->add_peers(holder->tid());
  }
}

}  // namespace rankwatch
