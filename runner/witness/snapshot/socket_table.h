#pragma once
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rankwatch {

// The sockets of this network namespace, as the kernel lists them. Each is known by its inode.
struct Endpoint {
  std::string host;  // "127.0.0.1", also for an IPv4 address on an IPv6 socket.
  int port = 0;

  // Of the socket address at `address` in a process. The port is 0 unless it is IPv4 or IPv6.
  static Endpoint InProcess(pid_t pid, std::uint64_t address);
  // "127.0.0.1:80", "[::1]:80".
  std::string Text() const;
  bool IsAnyHost() const { return host == "0.0.0.0" || host == "::"; }
  auto operator<=>(const Endpoint&) const = default;
};

struct TcpSocket {
  std::uint64_t inode = 0;  // 0 for a connection that has not been accepted yet.
  Endpoint local;
  Endpoint remote;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

std::vector<TcpSocket> TcpListeners();
std::vector<TcpSocket> TcpConnections();

// The other end of each connected TCP or Unix socket, where that is on this machine. For a TCP
// connection that has not been accepted it is the listener.
std::map<std::uint64_t, std::uint64_t> SocketPeers();

}  // namespace rankwatch
