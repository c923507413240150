// Finds pytest, or what Python runs, in a command line, from its words alone.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace rankwatch {

struct PythonCall {
  int word = 0;          // The index of the word that names pytest, the module or the script.
  bool wrapped = false;  // Another program, such as env or torchrun, starts it.
  // The word that keeps PYTHONPATH, and so the plugin, from pytest. Empty when there is none.
  std::string isolated_by;
  std::string module;     // The value of -m, if that is the word.
  bool launched = false;  // By a program that may start it on other hosts.
};

// Empty when the command does not start pytest, or does so through a program that is not known to
// run its arguments.
std::optional<PythonCall> FindPytestCall(std::span<const std::string> command);

// The same for any module or script.
std::optional<PythonCall> FindPythonCall(std::span<const std::string> command);

// The option by which a Python command line ignores PYTHONPATH, such as "-I". Empty when it has
// none, or the program is not Python.
std::string PythonIsolation(std::span<const std::string> command);

}  // namespace rankwatch
