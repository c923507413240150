#pragma once

#include <optional>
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

  // Nothing is sent before Flush, which blocks, and is false when the peer is gone.
  void Queue(std::string_view message);
  bool Flush();

  // Reads once. Take then gives the messages that are complete, one a call.
  Received Fill(bool wait);
  std::optional<std::string> Take();

  void Close() { socket_.Close(); }

 private:
  Fd socket_;
  std::string outgoing_;
  std::string incoming_;
  size_t taken_ = 0;
};

}  // namespace rankwatch
