#pragma once
#include <string>

namespace rankwatch {

// Each returns its argument, or throws InputError.

// For `retry_on`: a cause, or "infrastructure".
std::string CheckedRetryCause(const std::string& name);

// For a pattern that is searched in logs and messages. A regex that matches an empty line is
// refused.
std::string CheckedRegex(const std::string& pattern);

}  // namespace rankwatch
