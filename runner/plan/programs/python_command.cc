#include "runner/plan/programs/python_command.h"

#include <re2/re2.h>

#include <utility>

#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

const LazyRE2 kPytest = {R"(py\.?test(-[\d.]+)?)"};
const LazyRE2 kPython = {R"((python|pypy)[\d.]*[dmt]*(-dbg)?)"};
// Programs and Python modules that run a command, or a module, named among their arguments.
const LazyRE2 kWrapper = {
    R"(env|timeout|time|nice|ionice|chrt|nohup|setsid|stdbuf|taskset|numactl|prlimit|xvfb-run|)"
    R"((mpirun|mpiexec)(\.\w+)?|srun|torchrun|torch\.distributed\.(run|launch)|deepspeed|)"
    R"(accelerate|trtllm-llmapi-launch|mpi4py(\.\w+)?|coverage[-\d.]*|cProfile|)"
    R"(compute-sanitizer|nsys|ncu|uv|uvx|poetry|pipenv|pdm|hatch|pixi|conda|(micro)?mamba)"};
// What may stand between a wrapper and its command, besides an option's value.
const LazyRE2 kWrapperArgument = {R"((?s)-.*|\d.*|\w+=.*|run|launch|profile)"};
// Options whose value may well be "pytest" without being the command.
const LazyRE2 kNamingOption = {"-[nJo]|--(with|from|name|job-name|group|extra|output|source)"};

bool Names(const std::string& word, const LazyRE2& program) {
  return RE2::FullMatch(std::string(BaseName(word)), *program);
}

// What a Python command line runs.
struct PythonTarget {
  size_t word = 0;
  std::string name;  // A module or script; empty for -c, or for none.
  bool is_module = false;
  std::string isolated_by;
};

PythonTarget ReadPythonOptions(std::span<const std::string> command, size_t python) {
  PythonTarget target;
  size_t& i = target.word;
  for (i = python + 1; i < command.size() && command[i].starts_with('-'); ++i) {
    const std::string& option = command[i];
    if (option.starts_with("--")) continue;
    // Short options may share a word. One that takes a value ends it.
    const size_t valued = option.find_first_of("cmWX");
    if (option.find_first_of("IE") < valued) target.isolated_by = option;
    if (valued == std::string::npos) continue;
    if (option[valued] == 'c') return target;
    std::string value = option.substr(valued + 1);
    if (value.empty() && i + 1 < command.size()) value = command[++i];
    if (option[valued] != 'm') continue;
    target.name = std::move(value);
    target.is_module = true;
    return target;
  }
  if (i < command.size()) target.name = command[i];
  return target;
}

// Whether a wrapper's argument replaces or removes PYTHONPATH.
bool ResetsPythonPath(const std::string& wrapper, const std::string& word) {
  static const RE2 kReset("(?s)PYTHONPATH(=.*)?|(-u|--unset=)PYTHONPATH|-i?|--ignore-environment");
  return BaseName(wrapper) == "env" && RE2::FullMatch(word, kReset);
}

// The index of the program that the wrapper at `wrapper` starts, or the command's size.
size_t SkipWrapper(std::span<const std::string> command, size_t wrapper, PythonCall& call) {
  size_t i = wrapper + 1;
  for (; i < command.size(); ++i) {
    const std::string& word = command[i];
    const std::string& previous = command[i - 1];
    if (ResetsPythonPath(command[wrapper], word)) call.isolated_by = word;
    if (RE2::FullMatch(word, *kWrapperArgument) || RE2::FullMatch(previous, *kNamingOption)) {
      continue;
    }
    const bool may_be_value = previous.starts_with('-') && previous != "--" && previous != "-m" &&
                              previous.find('=') == std::string::npos && !word.ends_with(".py");
    if (!may_be_value || Names(word, kPytest) || Names(word, kPython) || Names(word, kWrapper)) {
      break;
    }
  }
  return i;
}

// The first program of a command that is no wrapper.
struct Target {
  PythonCall call;
  std::string name;
  bool is_python = false;  // An interpreter is given this module or script.
};

std::optional<Target> FindTarget(std::span<const std::string> command) {
  static const LazyRE2 kLauncher = {R"((mpirun|mpiexec)(\.\w+)?|srun|deepspeed|trtllm-.*)"};
  static const LazyRE2 kStartsPython = {
      R"(torchrun|torch\.distributed\.\w+|deepspeed|accelerate|mpi4py.*|coverage.*|cProfile)"};
  PythonCall call;
  bool by_python = false;
  for (size_t i = 0; i < command.size(); i = SkipWrapper(command, i, call)) {
    std::string program = command[i];
    call.module = by_python && command[i - 1] == "-m" ? program : "";
    if (Names(program, kPython)) {
      PythonTarget target = ReadPythonOptions(command, i);
      if (!target.isolated_by.empty()) call.isolated_by = std::move(target.isolated_by);
      program = std::move(target.name);
      call.module = target.is_module ? program : "";
      i = target.word;
      by_python = !program.empty();
    }
    call.word = static_cast<int>(i);
    if (!Names(program, kWrapper)) return Target{call, program, by_python};
    call.wrapped = true;
    call.launched = call.launched || Names(program, kLauncher);
    by_python = Names(program, kStartsPython);
  }
  return std::nullopt;
}

}  // namespace

std::optional<PythonCall> FindPytestCall(std::span<const std::string> command) {
  const std::optional<Target> target = FindTarget(command);
  return target && Names(target->name, kPytest) ? std::optional(target->call) : std::nullopt;
}

std::optional<PythonCall> FindPythonCall(std::span<const std::string> command) {
  const std::optional<Target> target = FindTarget(command);
  return target && target->is_python ? std::optional(target->call) : std::nullopt;
}

std::string PythonIsolation(std::span<const std::string> command) {
  if (command.empty() || !Names(command.front(), kPython)) return "";
  return ReadPythonOptions(command, 0).isolated_by;
}

}  // namespace rankwatch
