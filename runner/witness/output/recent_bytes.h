#pragma once
#include <string>
#include <string_view>
#include <utility>

namespace rankwatch {

// The end of what a stream has brought since it was last looked at. A flood so costs no more than a
// copy.
class RecentBytes {
 public:
  static constexpr size_t kKept = 32 * 1024UL;

  void Add(std::string_view bytes) {
    if (bytes.size() >= kKept) {
      bytes_.assign(bytes.substr(bytes.size() - kKept));
      return;
    }
    if (bytes_.size() > 2 * kKept) bytes_.erase(0, bytes_.size() - kKept);
    bytes_.append(bytes);
  }

  std::string Take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
};

}  // namespace rankwatch
