#pragma once

#include <filesystem>

namespace rankwatch {

// Whether `program` is an ELF file that holds GoogleTest or takes it from a shared library.
// It is never run. Only its string sections are read, and of a huge one only the ends, so the
// answer is quick whatever its size. False for a file that cannot be read.
bool IsGtestBinary(const std::filesystem::path& program);

// Whether such a binary was compiled with rankwatch/gtest_listener.h. It is read in the same way.
bool HasGtestListener(const std::filesystem::path& gtest_binary);

}  // namespace rankwatch
