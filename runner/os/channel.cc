#include "runner/os/channel.h"

#include <cstdint>

namespace rankwatch {

void Channel::Queue(std::string_view message) {
  const auto size = static_cast<std::uint32_t>(message.size());
  outgoing_.append(reinterpret_cast<const char*>(&size), sizeof size).append(message);
}

bool Channel::Flush() {
  const bool sent = SendAll(socket_.Get(), outgoing_);
  outgoing_.clear();
  return sent;
}

Received Channel::Fill(bool wait) {
  incoming_.erase(0, std::exchange(taken_, 0));
  return Receive(socket_.Get(), wait, incoming_);
}

std::optional<std::string> Channel::Take() {
  std::uint32_t size = 0;
  if (incoming_.copy(reinterpret_cast<char*>(&size), sizeof size, taken_) < sizeof size ||
      incoming_.size() - taken_ - sizeof size < size) {
    return std::nullopt;
  }
  taken_ += sizeof size + size;
  return incoming_.substr(taken_ - size, size);
}

}  // namespace rankwatch
