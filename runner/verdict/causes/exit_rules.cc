// Deaths by a call of exit.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "runner/stack/frames.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {
namespace {

bool Exited(const pb::Ending& ending) { return ending.has_exit_code() && !ending.has_signal(); }

const pb::Thread& Exiting(const pb::Ending& ending) {
  return ThreadOf(ending.process(), ending.tid());
}

// Whether the interpreter itself called _exit, in a thread of its own.
bool IsOnlyInInterpreter(const Stack& stack) {
  const auto in_interpreter = [](const pb::Frame& frame) { return IsPythonModule(frame.module()); };
  return std::ranges::any_of(stack, in_interpreter) &&
         std::ranges::all_of(stack, [&](const pb::Frame& frame) {
           return in_interpreter(frame) || frame.module().starts_with("libc.") ||
                  frame.module().starts_with("libpthread");
         });
}

// A call's last act may be a jump to the error handler, which leaves only Open MPI's words.
std::string FailedMpiCall(const pb::Ending& ending) {
  static const LazyRE2 kNamed = {R"(An error occurred in (MPI_\w+))"};
  std::string call = CommunicationCall(Exiting(ending).native_stack());
  if (call.starts_with("MPI") || RE2::PartialMatch(ending.last_output(), *kNamed, &call))
    return call;
  return ending.last_output().find("MPI_INIT failed") != std::string::npos ? "MPI_Init"
                                                                           : "one of its calls";
}

}  // namespace

std::optional<Diagnosis> LoaderErrorRule(const pb::Ending& ending) {
  constexpr int kLoaderStatus = 127;
  if (!Exited(ending) || ending.exit_code() != kLoaderStatus) return std::nullopt;
  const Stack& stack = Exiting(ending).native_stack();
  const std::string message = LastLineWith(
      ending, "symbol lookup error|error while loading shared libraries|relocation error");
  if (stack.empty() ? message.empty() : !IsDynamicLoader(stack[0].module())) return std::nullopt;
  Diagnosis diagnosis{pb::Cause::loader_error, "was ended by the dynamic loader"};
  if (!message.empty()) diagnosis.evidence.push_back(message);
  RE2::PartialMatch(message, R"((?:undefined symbol|libraries): (?:\S*/)?([^\s:,]+))",
                    &diagnosis.mark);
  return diagnosis;
}

std::optional<Diagnosis> MpiAbortRule(const pb::Ending& ending) {
  if (!Exited(ending)) return std::nullopt;
  // MPI_Abort's last act is a jump to ompi_mpi_abort, so its own frame may be gone.
  const Stack& stack = Exiting(ending).native_stack();
  if (!HasFunction(stack, "P?MPI_Abort|ompi_mpi_abort|MPIR_Abort.*|MPID_Abort"))
    return std::nullopt;
  const bool on_error = HasFunction(stack, "ompi_mpi_errors_are_fatal.*|ompi_errhandler_invoke");
  return Diagnosis{
      pb::Cause::mpi_abort,
      on_error ? fmt::format("was aborted by MPI over an error in {}", FailedMpiCall(ending))
               : "called MPI_Abort",
      {fmt::format("it exited with status {}", ending.exit_code())}};
}

std::optional<Diagnosis> FrameworkTimeoutRule(const pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  if (!Exited(ending) || ending.exit_code() != 1 || !where.in_session()) return std::nullopt;
  const Stack& python = Exiting(ending).python_stack();
  // Without a Python stack: its timer had run out, and it was not the test's thread that exited.
  const bool by_timer = python.empty()
                            ? where.passed_limit_s() > 0 &&
                                  (!ending.traced() || ending.tid() != ending.process().pid())
                            : HasFunction(python, "timeout_timer");
  if (!by_timer) return std::nullopt;
  return Diagnosis{pb::Cause::hang,
                   where.passed_limit_s() > 0 ? fmt::format("passed pytest-timeout's limit of {}",
                                                            SecondsPhrase(where.passed_limit_s()))
                                              : "passed pytest-timeout's limit",
                   {"pytest-timeout then ended pytest with status 1"}};
}

// dump_traceback_later exits from a thread of the interpreter that runs no Python code.
std::optional<Diagnosis> FaulthandlerTimeoutRule(const pb::Ending& ending) {
  const pb::Process& process = ending.process();
  if (!Exited(ending) || ending.exit_code() != 1 || !process.whereabouts().in_session() ||
      ending.tid() == process.pid())
    return std::nullopt;
  const std::string line = LastLineWith(ending, R"(Timeout \(\d+:\d\d:[\d.]+\)!)");
  const pb::Thread& thread = Exiting(ending);
  const bool runs_no_python =
      LacksPythonStacks(process) ? !line.empty() : thread.python_stack().empty();
  if (!runs_no_python || !IsOnlyInInterpreter(thread.native_stack())) return std::nullopt;
  Diagnosis diagnosis{pb::Cause::hang,
                      "passed faulthandler's time limit",
                      {"faulthandler then ended the process with status 1"}};
  if (!line.empty()) diagnosis.evidence.push_back(line);
  return diagnosis;
}

std::optional<Diagnosis> EarlyExitRule(const pb::Ending& ending) {
  const pb::Whereabouts& where = ending.process().whereabouts();
  if (!Exited(ending) || !where.in_session() ||
      (!ending.traced() && where.interruption().empty())) {
    return std::nullopt;
  }
  Diagnosis diagnosis{
      pb::Cause::early_exit,
      fmt::format("exited with status {} before its {} ended", ending.exit_code(),
                  where.phase() >= pb::Phase::setup && where.phase() <= pb::Phase::teardown
                      ? "test"
                      : "session")};
  if (!where.interruption().empty()) {
    diagnosis.evidence.push_back("pytest gave up its session over " + where.interruption());
    RE2::PartialMatch(where.interruption(), R"( in (\S+) \()", &diagnosis.mark);
  } else if (ending.tid() != ending.process().pid()) {
    diagnosis.evidence.push_back(fmt::format("exit was called by thread {} ({}), not the main one",
                                             ending.tid(), Exiting(ending).name()));
  }
  return diagnosis;
}

}  // namespace rankwatch
