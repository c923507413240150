#include "runner/plan/yaml/yaml_file.h"

#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <sstream>

#include "runner/plan/input/input_file.h"
#include "runner/plan/yaml/yaml_builder.h"
#include "runner/plan/yaml/yaml_mistakes.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {

YamlValue ReadYamlFile(const std::filesystem::path& path) {
  return ParseYaml(ReadInputFile(path), path.string());
}

YamlValue ParseYaml(const std::string& text, const std::string& file) {
  // yaml-cpp overlooks a quote that is never closed if a line end comes last, so a comment does.
  std::istringstream stream(text.ends_with('\n') ? text + "#" : text);
  YamlBuilder builder(file, text);
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: not valid YAML: {}{}", file, error.mark.line + 1,
                                 Escaped(error.msg),
                                 LikelyYamlMistake(text, error.mark.line, error.msg)));
  }
  return builder.TakeDocument();
}

}  // namespace rankwatch
