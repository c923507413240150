#include "runner/witness/sources/recorder/ring_receiver.h"

#include <sys/socket.h>

#include <cerrno>

#include "runner/os/unix_socket.h"

namespace rankwatch {
namespace {

// False while the caller has sent nothing.
bool HearRingCaller(const Fd& caller, std::vector<RingReceiver::Handover>& rings) {
  std::string bytes;
  std::vector<Fd> sent;
  if (Receive(caller.Get(), false, bytes, &sent) == Received::kNothingYet) return false;
  std::optional<RingMapping> mapping = sent.empty() ? std::nullopt : RingMapping::Of(sent[0].Get());
  const pid_t pid = PeerOf(caller.Get());
  if (mapping && pid > 0) rings.push_back({pid, *std::move(mapping)});
  return true;
}

}  // namespace

RingReceiver::RingReceiver(const std::filesystem::path& socket) : listener_(ListenAt(socket)) {}

std::vector<RingReceiver::Handover> RingReceiver::Take() {
  constexpr size_t kMostSilent = 64;
  std::vector<Handover> rings;
  std::erase_if(silent_callers_, [&](const Fd& caller) { return HearRingCaller(caller, rings); });
  for (int taken = 0; taken < SOMAXCONN; ++taken) {
    Fd caller = Accept(listener_.Get());
    out_of_descriptors_ = !caller && errno != EAGAIN;
    if (!caller) break;
    if (HearRingCaller(caller, rings)) continue;
    if (silent_callers_.size() == kMostSilent) silent_callers_.erase(silent_callers_.begin());
    silent_callers_.push_back(std::move(caller));
  }
  return rings;
}

}  // namespace rankwatch
