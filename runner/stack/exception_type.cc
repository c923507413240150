#include "runner/stack/exception_type.h"

#include <re2/re2.h>

namespace rankwatch {

std::string ExceptionTypeOf(const std::string& message) {
  // pytest leaves out the type of most failed assertions.
  if (message.starts_with("assert ")) return "AssertionError";
  static const LazyRE2 kType = {
      R"(^(?:E +)?(?:[\w<>]+\.)*([A-Z_]\w*|timeout|error)(?:: |:?\n|:?$| \(in ))"};
  std::string type;
  RE2::PartialMatch(message, *kType, &type);
  return type;
}

std::string LastExceptionTypeIn(const std::string& output) {
  static const LazyRE2 kEnd = {
      R"((?s).*Traceback \(most recent call last\):\n(?: [^\n]*\n)+([^\n]+))", RE2::Latin1};
  std::string line;
  return RE2::PartialMatch(output, *kEnd, &line) ? ExceptionTypeOf(line) : "";
}

}  // namespace rankwatch
