#include "runner/plan/programs/program_file.h"

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <fstream>

#include "runner/plan/programs/gtest_binary.h"

namespace rankwatch {

const std::vector<std::string>& ProgramFile::Interpreter() {
  if (interpreter_) return *interpreter_;
  std::array<char, 256> line{};
  std::ifstream(path_).getline(line.data(), line.size());
  const std::string text = std::string_view(line.data()).starts_with("#!") ? line.data() + 2 : "";
  boost::algorithm::split(interpreter_.emplace(), text,
                          [](char c) { return c == ' ' || c == '\t'; });
  std::erase(*interpreter_, "");
  return *interpreter_;
}

bool ProgramFile::IsGtest() {
  if (!is_gtest_) is_gtest_ = IsGtestBinary(path_);
  return *is_gtest_;
}

bool ProgramFile::HasListener() {
  if (!has_listener_) has_listener_ = IsGtest() && HasGtestListener(path_);
  return *has_listener_;
}

}  // namespace rankwatch
