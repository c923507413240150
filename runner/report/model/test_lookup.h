#pragma once

#include <string>
#include <string_view>

#include "proto/report.pb.h"

namespace rankwatch {

// The id that `wanted` stands for: itself, or else the only id that contains it. Inner tests that
// findings name count too. Throws InputError with the candidates, or with the nearest ids.
std::string LookUpTest(const pb::Report& report, std::string_view wanted);

}  // namespace rankwatch
