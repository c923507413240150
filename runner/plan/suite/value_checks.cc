#include "runner/plan/suite/value_checks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "proto/results.h"
#include "runner/plan/input/bounds.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {

std::string CheckedRetryCause(const std::string& name) {
  std::vector<std::string> known = {kInfrastructure};
  for (int cause = 0; cause < pb::Cause::Value_ARRAYSIZE; ++cause)
    known.push_back(pb::Cause::Value_Name(cause));
  if (std::ranges::count(known, name) > 0) return name;
  throw InputError(fmt::format("unknown cause {}; {}", Quoted(name), Suggestion(name, known)));
}

std::string CheckedRegex(const std::string& pattern) {
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok()) throw InputError("not a valid RE2 regex: " + Escaped(regex.error()));
  if (regex.ProgramSize() > kMostRegexInstructions) {
    throw InputError(
        fmt::format("the regex compiles to more than the limit of {} instructions; make "
                    "its counted repeats smaller",
                    kMostRegexInstructions));
  }
  if (RE2::PartialMatch("", regex)) throw InputError("the regex matches even an empty line");
  return pattern;
}

}  // namespace rankwatch
