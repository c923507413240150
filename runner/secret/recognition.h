// Which values count as secrets. docs/how-it-works.md gives the rules in words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// The variable in which users list, with commas, globs of further names to mask. After a "!" a glob
// exempts.
inline constexpr const char* kMaskVariable = "RANKWATCH_MASK";

// A shorter value would be found all over innocent text.
inline constexpr size_t kShortestSecret = 6;

struct Secret {
  std::string name;  // Fit for a shell variable.
  std::string value;

  bool operator==(const Secret&) const = default;
};

// The variable's value if it looks like a secret, and the passwords of the URLs in it.
std::vector<Secret> SecretsOfVariable(std::string_view name, std::string_view value);

// The same for NAME=VALUE.
std::vector<Secret> SecretsOfAssignment(std::string_view assignment);

// Those of assignments, URLs and options such as --api-key, also inside the script of `sh -c`.
std::vector<Secret> SecretsOfCommand(const std::vector<std::string>& words);

// Whether the value is so unlike a word that a test's or a function's name holds it by no accident.
bool IsDistinctive(std::string_view value);

// Whether a word of a command is a path or a test's id: "./run.sh", "tests/db.py::test_a[x y]".
bool NamesFileOrTest(std::string_view word);

}  // namespace rankwatch
