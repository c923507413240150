#pragma once

#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

namespace rankwatch {

// A list of messages in their wire format, which takes a sixth of the memory. There may be one for
// each of several hundred thousand tests.
template <typename Message>
class PackedMessages {
 public:
  // It holds the message that it stands at, so a reference lasts only until it moves on.
  class Iterator {
   public:
    using value_type = Message;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const PackedMessages& list) : list_(&list) { Load(); }

    const Message& operator*() const { return message_; }
    const Message* operator->() const { return &message_; }
    Iterator& operator++() {
      ++index_;
      Load();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return index_ == list_->size(); }

   private:
    void Load() {
      if (index_ < list_->size()) list_->Read(index_, message_);
    }

    const PackedMessages* list_;
    size_t index_ = 0;
    Message message_;
  };

  void push_back(const Message& message) {
    message.AppendToString(&bytes_);
    ends_.push_back(bytes_.size());
  }

  Iterator begin() const { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }
  size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }

  Message back() const {
    Message message;
    Read(size() - 1, message);
    return message;
  }

 private:
  void Read(size_t index, Message& message) const {
    const size_t start = index == 0 ? 0 : ends_.at(index - 1);
    message.ParseFromArray(bytes_.data() + start, static_cast<int>(ends_.at(index) - start));
  }

  std::string bytes_;
  std::vector<size_t> ends_;
};

}  // namespace rankwatch
