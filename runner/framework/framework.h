#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/control.pb.h"
#include "runner/framework/framework_table.h"
#include "runner/framework/job_tests.h"

namespace rankwatch {

// What differs between test frameworks, outside the witness. The defaults do nothing.
struct Framework {
  enum class Exit { kOther, kNoTests, kRefusal };

  std::string_view name;       // As messages call it.
  bool has_tests = true;       // Otherwise the whole command is one test.
  bool lists_first = false;    // A launch of its own lists the tests.
  bool needs_stdout = false;   // Its tests can be followed only by what it prints.
  bool needs_starter = false;  // Or only if a program of rankwatch's runs them.
  bool is_python = false;
  bool is_native = false;                 // Its tests are compiled code.
  bool is_singled_out_by_filter = false;  // In place of `single_out`.
  bool has_dotted_ids = false;            // MODULE.CLASS.METHOD.

  // Whether further sessions may follow the first in one launch.
  bool (*may_run_more)(const pb::Entry&) = [](const pb::Entry&) { return false; };

  // Whether a rank can wait for its peers between two tests.
  bool (*can_pause)(const pb::Entry&) = [](const pb::Entry&) { return true; };

  // Make `spec` run the tests that have had no try, or some tests again, in their order.
  void (*select_pending)(const JobTests&, pb::WorkerSpec& spec) = [](const JobTests&,
                                                                     pb::WorkerSpec&) {};
  void (*select_retry)(const JobTests&, const std::vector<std::string>& again,
                       pb::WorkerSpec& spec) = [](const JobTests&, const std::vector<std::string>&,
                                                  pb::WorkerSpec&) {};

  // Changes the entry's `command` to run only `tests`, where that can be done.
  void (*single_out)(const pb::Entry&, const pb::SessionStarted&,
                     const std::vector<std::string>& tests, std::vector<std::string>& command) =
      [](const pb::Entry&, const pb::SessionStarted&, const std::vector<std::string>&,
         std::vector<std::string>&) {};

  Exit (*explain_exit)(int code) = [](int) { return Exit::kOther; };

  // Whether each launch finds its tests itself, before it runs them.
  bool Collects() const { return has_tests && !lists_first; }
};

const Framework& FrameworkOf(const pb::Entry& entry);

// The names of pb::Framework's values, in their order.
std::vector<std::string> FrameworkChoices();

// The index of the command's word that names the framework or its binary. Empty for a plain
// command, and where a script hides it.
std::optional<size_t> FrameworkWord(const pb::Entry& entry);

// Whether a script starts the framework, and so may start further sessions that nobody has
// collected.
bool IsScripted(const pb::Entry& entry);

// Whether each test gets a launch of its own: when asked, and for ranks that cannot keep in step.
bool RunsOneByOne(const pb::Entry& entry);

}  // namespace rankwatch
