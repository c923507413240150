#include "runner/witness/sources/gpu/cubin.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>

#include "runner/os/fd.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// RANKWATCH_CUBINS may name another folder that record.py has filled.
std::filesystem::path CubinFolder() {
  const char* other = std::getenv("RANKWATCH_CUBINS");
  return other ? other : RANKWATCH_TESTS_FOLDER "/cubins";
}

TEST(Cubin, AgreesWithNvdisasmOnEveryInstruction) {
  int compared = 0;
  for (const auto& file : std::filesystem::directory_iterator(CubinFolder())) {
    if (file.path().extension() != ".cubin") continue;
    const std::string bytes = ReadFile(file.path()).value_or("");
    Cubin cubin(bytes);
    std::istringstream rows(
        ReadFile(std::filesystem::path(file).replace_extension(".lines")).value_or(""));
    std::string name;
    std::uint64_t offset = 0;
    for (std::string expected; rows >> name >> std::hex >> offset && std::getline(rows, expected);
         ++compared) {
      const auto function = std::ranges::find(cubin.Functions(), name, &Cubin::Function::name);
      ASSERT_NE(function, cubin.Functions().end()) << name;
      std::string places;
      for (const pb::Frame& frame : cubin.FramesAt(*function, offset)) {
        if (!frame.file().empty())
          places += fmt::format(" {}:{}", BaseName(frame.file()), frame.line());
      }
      EXPECT_EQ(places, expected) << fmt::format("{} {} {:x}", file.path().string(), name, offset);
    }
  }
  EXPECT_GT(compared, 100);
}

}  // namespace
}  // namespace rankwatch
