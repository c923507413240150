#include "runner/plan/programs/framework.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "runner/plan/programs/python_command.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

const LazyRE2 kPytestQuery = {
    "-h|--help|-V+|--version|--co|--collect-?only|--fixtures(-per-test)?|--funcargs|--markers|"
    "--setup-plan|--cache-show(=.*)?"};
const LazyRE2 kUnittestQuery = {"-h|--help"};
const LazyRE2 kGtestQuery = {R"(-h|-\?|--help|--gtest_list_tests(=[^0fF].*)?)"};

bool Asks(std::span<const std::string> arguments, const LazyRE2& query) {
  return std::ranges::any_of(arguments,
                             [&](const std::string& word) { return RE2::FullMatch(word, *query); });
}

void SetPytest(pb::Entry& entry, const PythonCall& call, bool chosen) {
  if (!call.isolated_by.empty()) {
    if (!chosen) return;
    throw InputError(fmt::format(
        "{} hides PYTHONPATH from pytest, which then cannot load rankwatch's plugin; remove it, or "
        "use the framework 'command'",
        Quoted(call.isolated_by)));
  }
  entry.set_framework(pb::Framework::pytest);
  entry.set_pytest_word(call.word);
  entry.set_wrapped(call.wrapped);
}

// A script that is executed gets its interpreter, behind which the starter can be put.
void SetUnittest(pb::Entry& entry, ProgramFile& program) {
  std::vector<std::string> command(entry.command().begin(), entry.command().end());
  if (!FindPythonCall(command) && !program.Interpreter().empty()) {
    if (command[0].find('/') == std::string::npos) command[0] = program.path();
    command.insert(command.begin(), program.Interpreter().begin(), program.Interpreter().end());
  }
  const std::optional<PythonCall> call = FindPythonCall(command);
  if (!call) {
    throw InputError(
        "the framework 'unittest' needs a command in which Python runs a script or a module, as "
        "in: python3 test_engine.py");
  }
  if (!call->isolated_by.empty() && !call->module.empty()) {
    throw InputError(fmt::format(
        "{} hides PYTHONPATH, where rankwatch's part for unittest is; remove it, or use the "
        "framework 'command'",
        Quoted(call->isolated_by)));
  }
  if (Asks(std::span(command).subspan(call->word + 1), kUnittestQuery)) return;
  entry.mutable_command()->Assign(command.begin(), command.end());
  entry.set_framework(pb::Framework::unittest);
  entry.set_pytest_word(call->word);
  entry.set_wrapped(call->wrapped);
  entry.set_runs_module(!call->module.empty());
}

// Other hosts may not see the folder of rankwatch's starter.
bool IsPlainlyUnittest(std::span<const std::string> command) {
  const std::optional<PythonCall> call = FindPythonCall(command);
  return call && call->module == "unittest" && call->isolated_by.empty() && !call->launched;
}

void SetGtest(pb::Entry& entry, ProgramFile& program, bool chosen) {
  if (!chosen && !program.IsGtest()) return;
  entry.set_listens(program.HasListener());
  entry.set_framework(pb::Framework::gtest);
  entry.set_wrapped(!program.IsGtest());
}

}  // namespace

void SetFramework(pb::Entry& entry, ProgramFile& program,
                  std::optional<pb::Framework::Value> chosen) {
  entry.set_framework(pb::Framework::command);
  if (chosen == pb::Framework::command) return;
  const std::vector<std::string> command(entry.command().begin(), entry.command().end());
  if (chosen ? chosen == pb::Framework::unittest : IsPlainlyUnittest(command))
    return SetUnittest(entry, program);
  const std::optional<PythonCall> found = FindPytestCall(command);

  if (chosen ? chosen == pb::Framework::pytest : found.has_value()) {
    PythonCall call = found.value_or(PythonCall{.wrapped = true});
    if (call.isolated_by.empty()) call.isolated_by = PythonIsolation(command);
    // pipx, for one, puts -E in the "#!" line.
    if (call.isolated_by.empty()) call.isolated_by = PythonIsolation(program.Interpreter());
    if (Asks(std::span(command).subspan(call.word + 1), kPytestQuery)) return;
    SetPytest(entry, call, chosen.has_value());
  } else if (!Asks(command, kGtestQuery)) {
    SetGtest(entry, program, chosen.has_value());
  }
}

}  // namespace rankwatch
