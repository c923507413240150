#include "runner/cluster/link/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>

#include "runner/os/fd.h"
#include "runner/os/host_name.h"
#include "runner/os/proc.h"

namespace rankwatch {

namespace {

// Empty unless it is an IPv4 address that other nodes could use.
std::string OutwardText(const sockaddr* address) {
  if (!address || address->sa_family != AF_INET) return "";
  std::array<char, INET_ADDRSTRLEN> text{};
  inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text.data(),
            text.size());
  return std::string_view(text.data()).starts_with("127.") ? "" : text.data();
}

std::string AddressOfHostName() {
  const addrinfo wanted{.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (getaddrinfo(HostName().c_str(), nullptr, &wanted, &found) != 0) return "";
  std::string address;
  for (const addrinfo* at = found; at && address.empty(); at = at->ai_next)
    address = OutwardText(at->ai_addr);
  freeaddrinfo(found);
  return address;
}

std::string AddressOfFirstInterface() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return "";
  std::string address;
  for (const ifaddrs* at = interfaces; at && address.empty(); at = at->ifa_next) {
    if (at->ifa_flags & IFF_RUNNING) address = OutwardText(at->ifa_addr);
  }
  freeifaddrs(interfaces);
  return address;
}

// Rank 0 binds its port only seconds later. Until then the kernel could give one of its own range
// to any other socket. Where it takes nearly all, 0 leaves the choice to it.
int PortThatKernelSpares() {
  constexpr int kLowest = 15000;
  constexpr int kBeyond = 29000;  // Tests like to name ports near torch's 29500.
  const std::string range = ReadFile("/proc/sys/net/ipv4/ip_local_port_range").value_or("");
  const int beyond = std::min(kBeyond, static_cast<int>(KeyedNumber(range, "").value_or(0)));
  if (beyond < kLowest + 1000) return 0;
  std::random_device chance;
  return std::uniform_int_distribution(kLowest, beyond - 1)(chance);
}

// The port that a socket got when it asked for `wanted`; 0 if that is taken.
int BindOnce(int wanted) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(wanted)};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.Get(), generic, size) != 0 || getsockname(probe.Get(), generic, &size) != 0)
    return 0;
  return ntohs(address.sin_port);
}

}  // namespace

std::string ReachableAddress() {
  std::string address = AddressOfHostName();
  if (address.empty()) address = AddressOfFirstInterface();
  return address.empty() ? HostName() : address;
}

int FindFreePort() {
  constexpr size_t kRemembered = 256;
  static std::deque<int> given;
  for (size_t attempt = 0; attempt <= kRemembered; ++attempt) {
    const int port = BindOnce(PortThatKernelSpares());
    if (port == 0 || std::ranges::count(given, port) > 0) continue;
    if (given.size() == kRemembered) given.pop_front();
    return given.emplace_back(port);
  }
  return 0;
}

}  // namespace rankwatch
