#include "runner/witness/snapshot/socket_table.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

#include "runner/os/fd.h"
#include "runner/os/proc.h"

namespace rankwatch {

namespace {

constexpr unsigned kEstablishedState = 1U << 1U;
constexpr unsigned kListeningState = 1U << 10U;

template <typename T>
T StructAt(std::string_view bytes, size_t offset) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

// An attribute of one answer of the kernel, which starts with a `Header`. Zeros if it has none.
template <typename Header, typename T>
T AttributeOf(std::string_view answer, int type) {
  for (size_t at = NLMSG_ALIGN(sizeof(Header)); at < answer.size();) {
    const auto attribute = StructAt<rtattr>(answer, at);
    if (attribute.rta_len < sizeof attribute) break;
    if (attribute.rta_type == type)
      return StructAt<T>(answer.substr(at, attribute.rta_len), sizeof attribute);
    at += RTA_ALIGN(attribute.rta_len);
  }
  return {};
}

template <typename Wish>
void ListSockets(const Wish& wish, const std::function<void(std::string_view answer)>& take) {
  const Fd link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr header;
    Wish wish;
  } request = {{.nlmsg_len = sizeof request,
                .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
               wish};
  if (send(link.Get(), &request, sizeof request, 0) < 0) return;
  std::string buffer(32 * 1024UL, '\0');
  for (ssize_t got = 0; (got = recv(link.Get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;) {
    for (std::string_view rest(buffer.data(), got); !rest.empty();) {
      const auto header = StructAt<nlmsghdr>(rest, 0);
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      take(rest.substr(sizeof header, header.nlmsg_len - sizeof header));
      rest.remove_prefix(std::min<size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
}

Endpoint EndpointOf(int family, const void* host, std::uint16_t port) {
  constexpr std::string_view kMapped = "::ffff:";
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, host, text.data(), text.size());
  const std::string_view name = text.data();
  return {std::string(name.substr(name.starts_with(kMapped) ? kMapped.size() : 0)), ntohs(port)};
}

std::vector<TcpSocket> TcpSockets(unsigned states) {
  std::vector<TcpSocket> sockets;
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    const inet_diag_req_v2 wish{.sdiag_family = family,
                                .sdiag_protocol = IPPROTO_TCP,
                                .idiag_ext = 1U << (INET_DIAG_INFO - 1),
                                .idiag_states = states};
    ListSockets(wish, [&](std::string_view answer) {
      const auto socket = StructAt<inet_diag_msg>(answer, 0);
      const auto info = AttributeOf<inet_diag_msg, tcp_info>(answer, INET_DIAG_INFO);
      sockets.push_back({socket.idiag_inode,
                         EndpointOf(family, &socket.id.idiag_src, socket.id.idiag_sport),
                         EndpointOf(family, &socket.id.idiag_dst, socket.id.idiag_dport),
                         info.tcpi_bytes_acked, info.tcpi_bytes_received});
    });
  }
  return sockets;
}

}  // namespace

Endpoint Endpoint::InProcess(pid_t pid, std::uint64_t address) {
  const std::string bytes = ReadMemory(pid, address, sizeof(sockaddr_in6));
  const auto four = StructAt<sockaddr_in>(bytes, 0);
  const auto six = StructAt<sockaddr_in6>(bytes, 0);
  if (four.sin_family == AF_INET) return EndpointOf(AF_INET, &four.sin_addr, four.sin_port);
  return six.sin6_family == AF_INET6 ? EndpointOf(AF_INET6, &six.sin6_addr, six.sin6_port)
                                     : Endpoint{};
}

std::string Endpoint::Text() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

std::vector<TcpSocket> TcpListeners() { return TcpSockets(kListeningState); }

std::vector<TcpSocket> TcpConnections() { return TcpSockets(kEstablishedState); }

std::map<std::uint64_t, std::uint64_t> SocketPeers() {
  std::map<std::uint64_t, std::uint64_t> peers;
  const unix_diag_req wish{
      .sdiag_family = AF_UNIX, .udiag_states = kEstablishedState, .udiag_show = UDIAG_SHOW_PEER};
  ListSockets(wish, [&](std::string_view answer) {
    peers[StructAt<unix_diag_msg>(answer, 0).udiag_ino] =
        AttributeOf<unix_diag_msg, std::uint32_t>(answer, UNIX_DIAG_PEER);
  });
  std::map<int, std::uint64_t> listeners;
  for (const TcpSocket& listener : TcpListeners()) listeners[listener.local.port] = listener.inode;
  std::map<std::pair<Endpoint, Endpoint>, std::uint64_t> ends;
  for (const TcpSocket& one : TcpConnections())
    ends[{one.local, one.remote}] = one.inode != 0 ? one.inode : listeners[one.local.port];
  for (const auto& [end, inode] : ends) {
    if (const auto other = ends.find({end.second, end.first}); other != ends.end())
      peers[inode] = other->second;
  }
  return peers;
}

}  // namespace rankwatch
