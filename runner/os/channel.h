#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runner/os/fd.h"
#include "runner/os/unix_socket.h"

namespace rankwatch {

// Whole messages, in order, over a stream socket.
class Channel {
 public:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  int Descriptor() const { return socket_.Get(); }

  // Nothing is sent before Flush, which blocks, or FlushSome, which sends only what the peer has
  // room for. Both are false when the peer is gone.
  void Queue(std::string_view message);
  bool Flush();
  bool FlushSome();

  // The bytes that are queued and not yet sent.
  size_t Backlog() const { return outgoing_.size() - sent_; }
  // For poll: readable, or able to take some of the backlog.
  pollfd Request() const;

  // Queues a protobuf message, with no copy between.
  void QueueMessage(const auto& message) {
    QueueSize(message.ByteSizeLong());
    if (!message.AppendToString(&outgoing_)) throw std::length_error("a message is over 2 GiB");
  }

  // Reads once. TakeView then gives the messages that are complete, one a call. A view lasts until
  // the next call of either.
  Received Fill(bool wait);
  std::optional<std::string_view> TakeView();

  void Close() { socket_.Close(); }

 private:
  void QueueSize(std::uint32_t size);

  Fd socket_;
  std::string outgoing_;
  size_t sent_ = 0;
  std::string incoming_;
  size_t taken_ = 0;
};

}  // namespace rankwatch
