#include "runner/os/channel.h"

#include <sys/socket.h>

#include <cerrno>

namespace rankwatch {

void Channel::Queue(std::string_view message) {
  QueueSize(message.size());
  outgoing_.append(message);
}

void Channel::QueueSize(std::uint32_t size) {
  outgoing_.append(reinterpret_cast<const char*>(&size), sizeof size);
}

bool Channel::Flush() {
  const bool sent = SendAll(socket_.Get(), std::string_view(outgoing_).substr(sent_));
  outgoing_.clear();
  sent_ = 0;
  return sent;
}

bool Channel::FlushSome() {
  if (Backlog() == 0) return true;
  const ssize_t taken =
      send(socket_.Get(), &outgoing_[sent_], Backlog(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (taken < 0 && errno == EAGAIN) return true;
  sent_ = taken < 0 ? outgoing_.size() : sent_ + taken;
  if (sent_ >= Backlog()) outgoing_.erase(0, std::exchange(sent_, 0));
  return taken >= 0;
}

pollfd Channel::Request() const {
  pollfd request{socket_.Get(), POLLIN, 0};
  if (Backlog() > 0) request.events |= POLLOUT;
  return request;
}

Received Channel::Fill(bool wait) {
  incoming_.erase(0, std::exchange(taken_, 0));
  return Receive(socket_.Get(), wait, incoming_);
}

std::optional<std::string_view> Channel::TakeView() {
  std::uint32_t size = 0;
  if (incoming_.copy(reinterpret_cast<char*>(&size), sizeof size, taken_) < sizeof size ||
      incoming_.size() - taken_ - sizeof size < size) {
    constexpr size_t kMostRoomKept = 1 << 20;
    if (taken_ > kMostRoomKept) {
      incoming_ = incoming_.substr(std::exchange(taken_, 0));
      incoming_.shrink_to_fit();
    }
    return std::nullopt;
  }
  taken_ += sizeof size + size;
  return std::string_view(incoming_).substr(taken_ - size, size);
}

}  // namespace rankwatch
