#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// One stream of output in bounded memory: cuts it into lines and keeps its end.
class Transcript {
 public:
  static constexpr size_t kKept = 64 * 1024UL;

  // Returns the lines that `bytes` completes. A line longer than kKept may come in pieces.
  std::string Append(std::string_view bytes);

  // The last line, while it has no newline.
  const std::string& Unfinished() const { return unfinished_; }

  // At least the last kKept bytes since ForgetTail.
  const std::string& Tail() const { return tail_; }
  void ForgetTail() { tail_.clear(); }

 private:
  std::string unfinished_;
  std::string tail_;
};

}  // namespace rankwatch
