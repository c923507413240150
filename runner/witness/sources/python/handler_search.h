#pragma once
#include <optional>
#include <string_view>

#include "proto/process.pb.h"

namespace rankwatch {

// The clauses of the innermost `try` statement whose body holds `line`, found by indentation in a
// Python file's text. Empty if there is none. With `must_print`, one that cannot have printed a
// traceback is passed over.
std::optional<pb::Handler> FindHandler(std::string_view source, int line, bool must_print);

}  // namespace rankwatch
