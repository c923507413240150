#include "runner/cluster/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>

#include "runner/os/fd.h"

namespace rankwatch {

std::string ReachableAddress() {
  ifaddrs* interfaces = nullptr;
  std::array<char, INET_ADDRSTRLEN> text = {"127.0.0.1"};
  if (getifaddrs(&interfaces) != 0) return text.data();
  for (const ifaddrs* at = interfaces; at; at = at->ifa_next) {
    if (at->ifa_addr && at->ifa_addr->sa_family == AF_INET && (at->ifa_flags & IFF_RUNNING) &&
        !(at->ifa_flags & IFF_LOOPBACK)) {
      inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(at->ifa_addr)->sin_addr, text.data(),
                text.size());
      break;
    }
  }
  freeifaddrs(interfaces);
  return text.data();
}

int FindFreePort() {
  constexpr size_t kRemembered = 256;
  static std::deque<int> given;
  for (size_t attempt = 0; attempt <= kRemembered; ++attempt) {
    // Bound, never listened on.
    const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(probe.Get(), generic, size) != 0 || getsockname(probe.Get(), generic, &size) != 0)
      return 0;
    const int port = ntohs(address.sin_port);
    if (std::ranges::count(given, port) > 0) continue;
    if (given.size() == kRemembered) given.pop_front();
    return given.emplace_back(port);
  }
  return 0;
}

}  // namespace rankwatch
