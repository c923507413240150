#pragma once

#include <functional>
#include <string_view>

namespace rankwatch {

// Hands what this process logs through spdlog to a function, for as long as it lives. There is one
// at a time. With none, nothing is logged: spdlog's default is stdout, which may be a test's.
class LogRoute {
 public:
  using Take = std::function<void(bool is_warning, std::string_view text)>;

  explicit LogRoute(Take take);
  LogRoute(const LogRoute&) = delete;
  LogRoute& operator=(const LogRoute&) = delete;
  ~LogRoute() { Silence(); }

  // A program calls this first.
  static void Silence();
};

}  // namespace rankwatch
