#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rankwatch {

// What a worker is started with.
struct Invocation {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;

  std::optional<std::string> Variable(const std::string& name) const {
    const auto found = environment.find(name);
    return found == environment.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace rankwatch
