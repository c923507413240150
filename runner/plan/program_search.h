#pragma once

#include <filesystem>

#include "proto/plan.pb.h"

namespace rankwatch {

// The file that the entry's command would execute: found in PATH as the entry's environment has it,
// or from the entry's folder when the word has a slash. Throws InputError, with a near name where
// there is one, when there is no such file or it is not executable.
std::filesystem::path FindProgram(const pb::Entry& entry);

}  // namespace rankwatch
