#include "runner/report/html/script_json.h"

#include <re2/re2.h>

#include "runner/report/text/printable.h"

namespace rankwatch {

void ScriptJson::Value(std::string_view text) {
  const std::string printable = Printable(text);
  writer_.String(printable.data(), printable.size());
}

std::string ScriptJson::Finish() && {
  std::string json(text_.GetString(), text_.GetSize());
  RE2::GlobalReplace(&json, "<", R"(\\u003c)");
  return json;
}

}  // namespace rankwatch
