#include "runner/witness/progress/traffic.h"

#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runner/os/descriptors.h"
#include "runner/os/proc.h"

namespace rankwatch {

namespace {

template <typename T>
T StructAt(std::string_view bytes, size_t offset) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

// One answer of the kernel: a socket's header, and its attributes.
std::uint64_t CarriedIn(std::string_view message) {
  for (size_t at = NLMSG_SPACE(sizeof(inet_diag_msg)); at < message.size();) {
    const auto attribute = StructAt<rtattr>(message, at);
    if (attribute.rta_len < sizeof attribute) break;
    if (attribute.rta_type == INET_DIAG_INFO) {
      const auto info = StructAt<tcp_info>(message.substr(at, attribute.rta_len), sizeof attribute);
      return info.tcpi_bytes_received + info.tcpi_bytes_acked;
    }
    at += RTA_ALIGN(attribute.rta_len);
  }
  return 0;
}

// Adds the bytes that each established connection has carried, by its inode.
void ReadConnections(std::uint8_t family, std::map<std::uint64_t, std::uint64_t>& carried) {
  constexpr unsigned kEstablished = 1U << 1U;
  const Fd link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 wish;
  } request = {{.nlmsg_len = sizeof request,
                .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
               {.sdiag_family = family,
                .sdiag_protocol = IPPROTO_TCP,
                .idiag_ext = 1U << (INET_DIAG_INFO - 1),
                .idiag_states = kEstablished}};
  if (send(link.Get(), &request, sizeof request, 0) < 0) return;
  std::string buffer(32 * 1024UL, '\0');
  for (ssize_t got = 0; (got = recv(link.Get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;) {
    for (std::string_view rest(buffer.data(), got); !rest.empty();) {
      const auto header = StructAt<nlmsghdr>(rest, 0);
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      carried[StructAt<inet_diag_msg>(rest, sizeof header).idiag_inode] =
          CarriedIn(rest.substr(0, header.nlmsg_len));
      rest.remove_prefix(std::min<size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace

bool Traffic::HasFlowed(const std::vector<ProcessRef>& processes, double elapsed_s) {
  constexpr double kLeastTcpBytesPerS = 16 * 1024;
  const std::map<pid_t, double> earlier = std::exchange(cpu_s_, {});
  std::vector<ProcessRef> awake;
  for (const ProcessRef& process : processes) {
    cpu_s_[process->pid] = process->cpu_s;
    const auto before = earlier.find(process->pid);
    if (before == earlier.end() || before->second != process->cpu_s) awake.push_back(process);
  }
  const bool has_gloo_worked = HasGlooWorked(awake);
  return static_cast<double>(TakeTcpBytes(awake)) >= kLeastTcpBytesPerS * elapsed_s ||
         has_gloo_worked;
}

// These threads of PyTorch sleep until they are given a collective, and through one that hangs.
bool Traffic::HasGlooWorked(const std::vector<ProcessRef>& processes) {
  const std::map<pid_t, std::uint64_t> earlier = std::exchange(gloo_sleeps_, {});
  bool any = false;
  for (const ProcessRef& process : processes) {
    for (const pid_t tid : NumberedEntries(ProcPath(process->pid, "task"))) {
      const auto read = [&](std::string_view file) {
        return ReadFile(ProcPath(process->pid, fmt::format("task/{}/{}", tid, file))).value_or("");
      };
      if (tid == process->pid || read("comm") != "pt_gloo_runloop\n") continue;
      const std::uint64_t sleeps =
          KeyedNumber(read("status"), "voluntary_ctxt_switches:").value_or(0);
      gloo_sleeps_[tid] = sleeps;
      any = any || (earlier.contains(tid) && earlier.at(tid) != sleeps);
    }
  }
  return any;
}

std::uint64_t Traffic::TakeTcpBytes(const std::vector<ProcessRef>& processes) {
  const std::map<std::uint64_t, std::uint64_t> earlier = std::exchange(carried_, {});
  for (const ProcessRef& process : processes) {
    for (const Descriptor& held : ReadDescriptors(process->pid)) {
      if (held.kind == Descriptor::Kind::kSocket) carried_[held.inode] = 0;
    }
  }
  if (carried_.empty()) return 0;
  std::map<std::uint64_t, std::uint64_t> all;
  for (const std::uint8_t family : {AF_INET, AF_INET6}) ReadConnections(family, all);
  std::uint64_t bytes = 0;
  for (auto& [inode, carried] : carried_) {
    carried = all[inode];
    bytes += carried - std::min(carried, earlier.contains(inode) ? earlier.at(inode) : 0);
  }
  return bytes;
}

}  // namespace rankwatch
