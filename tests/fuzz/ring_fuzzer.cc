// Whatever a process writes into its ring, the recording is one that the journal can hold, and of a
// bounded size. A ring is large and its records are sealed with hashes, so the input is a series of
// writes: a letter, and then the bytes of its value.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "runner/witness/sources/recorder/ring_parser.h"
#include "worker/recorder/writing.h"

namespace rankwatch {
namespace {

using ring::Word;

class Scribbler {
 public:
  explicit Scribbler(std::string_view input) : input_(input) {
    ring_->header = {.magic = ring::kMagic, .first_handle = ring_->pools.size()};
    while (!input_.empty()) Write(Take<char>());
  }

  std::string_view Bytes() const { return {reinterpret_cast<char*>(ring_.get()), sizeof *ring_}; }
  const RingWish& Wish() const { return wish_; }

 private:
  template <typename T>
  T Take() {
    T value{};
    input_.remove_prefix(input_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  void Write(char letter) {
    ring::Header& header = ring_->header;
    switch (letter) {
      case 'n':
        return ring::Append(ring_->notes, header.notes, Take<ring::Note>());
      case 'a':
        return ring::Append(ring_->pool_changes, header.pool_changes, Take<ring::PoolChange>());
      case 'b':
        return ring::Append(ring_->block_changes, header.block_changes, Take<ring::BlockChange>());
      case 'c':
        return ring::Append(ring_->calls, header.calls, Take<ring::Call>());
      case 'p':
        return OpenPool();
      case 'm':
        return OpenMember();
      case 'i':
        return Issue();
      case 'h':
        return Overwrite(Take<std::uint8_t>() % (sizeof header / sizeof(Word)));
      case 'x':
        return Overwrite(Take<std::uint16_t>() % (sizeof *ring_ / sizeof(Word)));
      case 'w':
        wish_ = {(Take<char>() & 1) != 0, Take<Word>(), Take<Word>(), Take<Word>(), Take<Nanos>()};
        return;
      default:
        return;
    }
  }

  void OpenPool() {
    const Word handle = ring::Claim(ring_->header, ring_->header.pools, ring_->pools);
    ring::Pool& pool = ring_->pools[handle % ring_->pools.size()];
    pool.allocated = Take<std::int64_t>();
    pool.block_bytes = Take<Word>();
    ring::Seal(pool.begun, handle, Take<ring::PoolChange>());
  }

  void OpenMember() {
    auto identity = Take<ring::Identity>();
    identity.handle = ring::Claim(ring_->header, ring_->header.members, ring_->members);
    ring::Seal(ring_->members[identity.handle % ring_->members.size()].identity, 0, identity);
  }

  // A call that its member knows of.
  void Issue() {
    auto call = Take<ring::Call>();
    ring::Member& member = ring_->members[call.member % ring_->members.size()];
    call.member = member.handle;
    member.position = call.position;
    ring::Seal(member.last[call.position % 2], call.position, call);
    ring::Append(ring_->calls, ring_->header.calls, call);
  }

  void Overwrite(size_t word) {
    const Word value = Take<Word>();
    std::memcpy(reinterpret_cast<char*>(ring_.get()) + (word * sizeof value), &value, sizeof value);
  }

  std::string_view input_;
  std::unique_ptr<ring::Ring> ring_ = std::make_unique<ring::Ring>();
  RingWish wish_;
};

bool IsSound(const pb::Recording& recording) {
  const auto has_time = [](const auto& record) { return record.time_ns() >= 0; };
  return pb::Recording().ParseFromString(recording.SerializeAsString()) &&
         recording.marks_size() <= 32 && recording.collectives_size() <= 16 &&
         recording.kv().pools_size() <= 32 && std::ranges::all_of(recording.marks(), has_time) &&
         std::ranges::all_of(recording.collectives(), has_time) &&
         std::ranges::all_of(recording.kv().events(), has_time);
}

}  // namespace
}  // namespace rankwatch

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const rankwatch::Scribbler scribbler({reinterpret_cast<const char*>(data), size});
  const auto recording = rankwatch::ParseRing(scribbler.Bytes(), scribbler.Wish());
  if (recording && !rankwatch::IsSound(*recording)) std::abort();
  return 0;
}
