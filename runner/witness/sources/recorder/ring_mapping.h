#pragma once

#include <memory>
#include <optional>
#include <string_view>

namespace rankwatch {

// A flight recorder's ring, mapped for reading. It holds no descriptor, and outlives the writer.
class RingMapping {
 public:
  // Empty unless `fd` is shared memory of a ring's size that is sealed against shrinking. Reading
  // such memory can neither block nor raise SIGBUS, whatever its writer does.
  static std::optional<RingMapping> Of(int fd);

  std::string_view Bytes() const;

  // Takes the pages that were read out of the witness's resident memory.
  void Rest() const;

 private:
  struct Unmap {
    void operator()(char* pages) const;
  };

  explicit RingMapping(char* pages) : pages_(pages) {}

  std::unique_ptr<char, Unmap> pages_;
};

}  // namespace rankwatch
