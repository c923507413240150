#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "runner/text/input_error.h"

namespace rankwatch {

// The message of the InputError that `step` throws.
template <typename Step>
std::string Refusal(const Step& step) {
  try {
    step();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

// Runs each test in an empty folder of its own, with only its bin/ in PATH.
class InputFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "plan é XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    std::filesystem::current_path(name);
    folder_ = std::filesystem::current_path();
    setenv("PATH", (folder_ / "bin").c_str(), 1);
  }

  void TearDown() override {
    std::filesystem::current_path(folder_.parent_path());
    std::filesystem::remove_all(folder_);
  }

  static void Write(const std::filesystem::path& file, const std::string& text) {
    if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
  }

  static void WriteProgram(const std::filesystem::path& file,
                           const std::string& text = "#!/bin/sh\n") {
    Write(file, text);
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

}  // namespace rankwatch
