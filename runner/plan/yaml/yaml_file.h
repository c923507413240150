// Reads one YAML document, with its aliases and `<<` merges resolved.
#pragma once

#include <filesystem>
#include <string>

#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// Throws InputError for a file that cannot be read, is not YAML, repeats a key, holds several
// documents, a tag or text that is not UTF-8, or passes one of the bounds.
YamlValue ReadYamlFile(const std::filesystem::path& path);

// The same for `text` as ReadInputFile gives it, which messages call `file`.
YamlValue ParseYaml(const std::string& text, const std::string& file);

}  // namespace rankwatch
