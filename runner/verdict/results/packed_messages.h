#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

namespace rankwatch {

// A list of messages in their wire format, each without the start and the end that it shares with
// the one before. There may be one for each of several hundred thousand tests.
template <typename Message>
class PackedMessages {
 public:
  // It holds the message that it stands at, so a reference lasts only until it moves on.
  class Iterator {
   public:
    // NOLINTBEGIN(readability-identifier-naming): the standard's names.
    using value_type = Message;
    using difference_type = std::ptrdiff_t;
    // NOLINTEND(readability-identifier-naming)

    explicit Iterator(std::string_view bytes) : rest_(bytes) { ++*this; }
    const Message& operator*() const { return message_; }
    const Message* operator->() const { return &message_; }
    Iterator& operator++() {
      is_at_end_ = rest_.empty();
      if (is_at_end_) return *this;
      Header header;
      rest_.copy(reinterpret_cast<char*>(&header), sizeof header);
      wire_.replace(header.shared_start, wire_.size() - header.shared_start - header.shared_end,
                    rest_.substr(sizeof header, header.own));
      rest_.remove_prefix(sizeof header + header.own);
      message_.ParseFromString(wire_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return is_at_end_; }

   private:
    std::string_view rest_;
    bool is_at_end_ = false;
    std::string wire_;
    Message message_;
  };

  void push_back(const Message& message) {
    std::string wire = message.SerializeAsString();
    const auto shared = [](const auto& first, const auto& other, size_t most) -> std::uint16_t {
      return std::mismatch(first, first + std::min<size_t>(most, UINT16_MAX), other).first - first;
    };
    const size_t shorter = std::min(wire.size(), last_.size());
    Header header;
    header.shared_start = shared(wire.begin(), last_.begin(), shorter);
    header.shared_end = shared(wire.rbegin(), last_.rbegin(), shorter - header.shared_start);
    header.own = wire.size() - header.shared_start - header.shared_end;
    bytes_.append(reinterpret_cast<const char*>(&header), sizeof header);
    bytes_.append(wire, header.shared_start, header.own);
    last_ = std::move(wire);
    ++size_;
  }

  Iterator begin() const { return Iterator(bytes_); }
  std::default_sentinel_t end() const { return {}; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Message back() const {
    Message message;
    message.ParseFromString(last_);
    return message;
  }

 private:
  // In bytes. Its own follow.
  struct Header {
    std::uint16_t shared_start = 0;
    std::uint16_t shared_end = 0;
    std::uint32_t own = 0;
  };

  std::string bytes_;
  std::string last_;
  size_t size_ = 0;
};

}  // namespace rankwatch
