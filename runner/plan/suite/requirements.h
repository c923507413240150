#pragma once

#include "proto/plan.pb.h"
#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// The value of `requires`. Throws InputError for an unknown key or capability, or a bad value.
pb::Requirements ReadRequirements(const YamlValue& map);

}  // namespace rankwatch
