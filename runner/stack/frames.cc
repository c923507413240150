#include "runner/stack/frames.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "runner/stack/depth.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

bool Matches(std::string_view text, const LazyRE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, *pattern);
}

bool IsRuntime(const pb::Frame& frame) {
  static const LazyRE2 kModules = {
      R"(^(lib(c|m|dl|rt|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|unwind|[atl]san|ubsan)[.-]|\[vdso))"};
  // The same code where it is inlined or linked statically.
  static const LazyRE2 kFunctions = {
      R"(^((\S+ )?(std|__gnu_cxx|__cxxabiv1|__sanitizer|__asan)::|__(libc|cxa|pthread|assert|GI)_|)"
      R"(_Unwind_|(_start|raise|abort|_?exit|__run_exit_handlers|start_thread|clone3?)$))"};
  return Matches(frame.module(), kModules) || IsDynamicLoader(frame.module()) ||
         Matches(ShortName(frame), kFunctions);
}

bool IsCaller(const pb::Frame& frame) {
  static const LazyRE2 kModules = {R"(^(libffi[.-]|_ctypes\.|_cffi_backend\.))"};
  static const LazyRE2 kFunctions = {R"(^(\S+ )?(testing|pybind11|nanobind)::)"};
  return IsPythonModule(frame.module()) || Matches(frame.module(), kModules) ||
         Matches(ShortName(frame), kFunctions);
}

bool IsCommunication(const pb::Frame& frame) {
  static const LazyRE2 kModules = {
      R"(^(lib(mpi|mpich|open-pal|open-rte|pmix|nccl|nvshmem|gloo|uc[pstc]|fabric)[._-]|mca_))"};
  static const LazyRE2 kFunctions = {R"(^(P?MPIX?_[A-Z]|p?nccl[A-Z]|(\S+ )?(c10d|gloo)::))"};
  // A binding's template has these names among its arguments.
  static const LazyRE2 kTemplate = {R"(^([\w:]+ )?(pybind11|std)::[^ ]*<\S* )"};
  const std::string name = ShortName(frame);
  return Matches(frame.module(), kModules) ||
         (Matches(name, kFunctions) && !Matches(name, kTemplate));
}

// The id that Python remembers is stale after a fork, and absent before 3.11. On aarch64 a thread
// pointer lies past the pthread_t, by less than any stack's size.
bool IsSameThread(const pb::Thread& native, const pb::Thread& python) {
  constexpr std::uint64_t kLargestDescriptor = 4096;
  if (native.thread_pointer() == 0 || python.thread_pointer() == 0)
    return native.tid() == python.tid();
  return native.thread_pointer() - python.thread_pointer() < kLargestDescriptor;
}

void CopyPythonStack(const Stack& from, Stack& to) {
  to = Stack(from.begin(), from.begin() + std::min(from.size(), kMostFramesKept));
  if (from.size() > kMostFramesKept) MarkCut(to);
}

}  // namespace

std::string ShortName(const pb::Frame& frame) {
  if (frame.function().empty()) return fmt::format("{}+{:#x}", frame.module(), frame.offset());
  static const LazyRE2 kAnonymous = {R"(\(anonymous namespace\)::)"};
  std::string name = frame.function();
  RE2::GlobalReplace(&name, *kAnonymous, "");
  // The parameters are the last balanced parentheses.
  int depth = 0;
  for (size_t at = name.rfind(')'); at != std::string::npos && at > 0; --at) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

bool HasFunction(const Stack& stack, const std::string& pattern) {
  const RE2 expression(pattern);
  return std::ranges::any_of(
      stack, [&](const pb::Frame& frame) { return RE2::FullMatch(ShortName(frame), expression); });
}

bool IsDynamicLoader(std::string_view module) {
  static const LazyRE2 kLoader = {R"(^ld(-linux|-musl|-\d|64\.))"};
  return Matches(module, kLoader);
}

bool IsPythonModule(std::string_view module) {
  static const LazyRE2 kPython = {R"(^(lib)?python[\d.]*[a-z]*($|\.so| ))"};
  return Matches(module, kPython);
}

bool RunsPython(const pb::Process& process) {
  return std::ranges::any_of(process.modules(), [](const pb::Module& module) {
    return IsPythonModule(BaseName(module.path()));
  });
}

bool LacksPythonStacks(const pb::Process& process) {
  const bool is_python = RunsPython(process) || (!process.command().empty() &&
                                                 IsPythonModule(BaseName(process.command(0))));
  return is_python && std::ranges::all_of(process.threads(), [](const pb::Thread& thread) {
           return thread.python_stack().empty();
         });
}

std::optional<int> CommunicationEntry(const Stack& stack) {
  std::optional<int> entry;
  for (int index = 0; index < stack.size(); ++index) {
    if (IsCommunication(stack[index])) entry = index;
  }
  return entry;
}

std::string CommunicationCall(const Stack& stack) {
  const std::optional<int> entry = CommunicationEntry(stack);
  if (!entry) return "";
  const std::string name = ShortName(stack[*entry]);
  return name.starts_with("PMPI") || name.starts_with("pnccl") ? name.substr(1) : name;
}

std::optional<int> CudaEntry(const Stack& stack) {
  std::optional<int> entry;
  for (int index = 0; index < stack.size(); ++index) {
    if (stack[index].module().starts_with("libcuda.so")) entry = index;
  }
  return entry;
}

const pb::Frame* MultiprocessingTarget(const Stack& python_stack) {
  const auto start = std::ranges::find_if(python_stack, [](const pb::Frame& frame) {
    return frame.file().ends_with("/multiprocessing/process.py");
  });
  const bool has_begun = start != python_stack.begin() && start != python_stack.end();
  return has_begun ? &*(start - 1) : nullptr;
}

std::vector<pb::Frame> OwnNativeFrames(const Stack& stack) {
  std::vector<pb::Frame> own;
  for (const pb::Frame& frame : stack) {
    if (IsCaller(frame)) break;
    if (!IsRuntime(frame) && !frame.module().empty()) own.push_back(frame);
  }
  return own;
}

std::vector<pb::Frame> OwnPythonFrames(const Stack& stack) {
  static const LazyRE2 kFramework = {
      R"(/(_pytest|pluggy|rankwatch_unittest)/|/unittest/(case|async_case|suite|runner|main|loader)\.py$|)"
      R"(^<frozen (runpy|importlib))"};
  static const LazyRE2 kStarters = {R"(/(threading|multiprocessing/process)\.py$)"};
  std::vector<pb::Frame> own;
  for (const pb::Frame& frame : stack) {
    if (IsCutMark(frame)) break;
    const bool starts =
        Matches(frame.file(), kStarters) && ("." + frame.function()).ends_with(".run");
    if (!starts && !Matches(frame.file(), kFramework)) {
      own.push_back(frame);
    } else if (!own.empty()) {
      break;
    }
  }
  return own;
}

bool IsStandardLibrary(const pb::Frame& python_frame) {
  static const LazyRE2 kPrefix = {R"(/lib(64)?/python\d[\d.]*t?/|^<frozen )"};
  return Matches(python_frame.file(), kPrefix) &&
         python_frame.file().find("-packages/") == std::string::npos;
}

bool IsWaitingLibrary(const pb::Frame& python_frame) {
  static const LazyRE2 kPackage = {
      R"(-packages/(torch/distributed/(distributed_c10d|c10d_logger)\.py|torch/multiprocessing/|)"
      R"((zmq|anyio|uvloop|httpcore|httpx|urllib3|requests|aiohttp|filelock|mpi4py|pytest_asyncio)/))"};
  return IsStandardLibrary(python_frame) || Matches(python_frame.file(), kPackage);
}

Stack WithoutWaitingLibraries(const pb::Thread& thread) {
  static const LazyRE2 kModules = {
      R"(^(_?(socket|ssl|select|multiprocessing|queue|asyncio|fcntl|zmq|poll|loop)\.(cpython|abi3)|)"
      R"(lib(zmq|uv|ssl|crypto|gomp|i?omp\d?)[.-]))"};
  Stack stack = thread.native_stack();
  const pb::Wait::Kind wait = thread.wait().kind();
  if (wait == pb::Wait::RUNNING || wait == pb::Wait::UNKNOWN) return stack;
  const auto is_library = [](const pb::Frame& frame) { return Matches(frame.module(), kModules); };
  const auto own = std::ranges::find_if(
      stack, [&](const pb::Frame& frame) { return !is_library(frame) && !IsRuntime(frame); });
  stack.erase(std::remove_if(stack.begin(), own, is_library), own);
  return stack;
}

std::string TorchCollective(const Stack& python_stack) {
  std::string name;
  for (const pb::Frame& frame : python_stack) {
    if (!frame.file().ends_with("/torch/distributed/distributed_c10d.py")) break;
    name = frame.function();
  }
  return name;
}

bool ReadsQueue(const Stack& python_stack) {
  // Those of vLLM, SGLang and the standard library.
  static const LazyRE2 kQueue = {
      R"(/shm_broadcast\.py:|/scheduler\w*\.py:.*\b((recv|ingest)_requests|\w*(on|during)_idle)$|)"
      R"(/multiprocessing/(queues|connection)\.py:.*\b(empty|get_nowait|poll)$)"};
  constexpr int kInnermost = 8;
  return std::ranges::any_of(python_stack | std::views::take(kInnermost),
                             [](const pb::Frame& frame) {
                               return Matches(frame.file() + ":" + frame.function(), kQueue);
                             });
}

void AddPythonStacks(const std::vector<pb::Thread>& python, pb::Process& process) {
  for (const pb::Thread& stack : python) {
    auto& threads = *process.mutable_threads();
    const auto match = std::ranges::find_if(
        threads, [&](const pb::Thread& thread) { return IsSameThread(thread, stack); });
    if (match == threads.end()) {
      if (threads.size() >= kMostThreadsKept) continue;
      *threads.Add() = stack;
      CopyPythonStack(stack.python_stack(), *threads.rbegin()->mutable_python_stack());
    } else if (match->python_stack().empty()) {
      CopyPythonStack(stack.python_stack(), *match->mutable_python_stack());
      if (!stack.name().empty()) match->set_name(stack.name());
      match->set_holds_gil(stack.holds_gil());
    }
  }
}

}  // namespace rankwatch
