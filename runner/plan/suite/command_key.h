#pragma once

#include <string>
#include <vector>

#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// The words of a `command`, which is a list or one string. Throws InputError for what only a shell
// could run, and where YAML has parted or joined words in a way that was hardly meant.
std::vector<std::string> CommandWordsOf(const YamlValue& field);

}  // namespace rankwatch
