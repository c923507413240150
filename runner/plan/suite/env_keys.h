// The keys of an entry that shape its environment. Each reader throws InputError.
#pragma once

#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// Adds the variables of `env`. A value is taken as it is written, whatever type YAML would give it.
void AddVariables(const YamlValue& field, pb::Entry& entry);

// The globs of `keep_env` or `drop_env`.
std::vector<std::string> VariableGlobsOf(const YamlValue& field);

}  // namespace rankwatch
