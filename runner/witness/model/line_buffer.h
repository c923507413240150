#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// One stream of output in bounded memory: cuts it into lines and keeps its end.
class LineBuffer {
 public:
  static constexpr size_t kKept = 64 * 1024UL;

  // Returns the lines that `bytes` completes. A line longer than kKept may come in pieces. This
  // view and the next last until the next Append.
  std::string_view Append(std::string_view bytes);

  // All since ForgetTail, or else more than its last kKept bytes.
  std::string_view Tail() const { return std::string_view(text_).substr(tail_); }
  void ForgetTail() { tail_ = text_.size(); }

 private:
  std::string text_;
  size_t unfinished_ = 0;  // Where the last line starts, which has no newline yet.
  size_t tail_ = 0;
};

}  // namespace rankwatch
