#pragma once
#include <filesystem>

#include "runner/witness/model/invocation.h"

namespace rankwatch {

// rankwatch's Python packages, which are compiled into the program. Both functions write below the
// worker's `scratch` folder, and throw std::system_error when they cannot.

// Any pytest in the tree then loads the plugin.
void OfferPytestPlugin(Invocation& invocation, const std::filesystem::path& scratch);

// Call after that. Returns the file that runs a script.
std::filesystem::path WriteUnittestStarter(const std::filesystem::path& scratch);

}  // namespace rankwatch
