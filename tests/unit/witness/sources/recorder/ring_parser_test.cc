#include "runner/witness/sources/recorder/ring_parser.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <random>

#include "runner/os/fd.h"
#include "runner/witness/sources/recorder/ring_mapping.h"
#include "worker/recorder/writing.h"

namespace rankwatch {
namespace {

std::string_view BytesOfRing(const ring::Ring& ring) {
  return {reinterpret_cast<const char*>(&ring), sizeof ring};
}

// One pool of 64 bytes, one mark, and `calls` collectives whose counts are their positions.
std::unique_ptr<ring::Ring> SampleRing(ring::Word calls) {
  auto made = std::make_unique<ring::Ring>();
  ring::Header& header = made->header;
  header = {.magic = ring::kMagic, .first_handle = 1024};
  ring::Append(made->notes, header.notes, {.text = {'h', '\xff'}});
  const ring::Word pool = ring::Claim(header, header.pools, made->pools);
  ring::Seal(made->pools[0].begun, pool, ring::PoolChange{.bytes = 64});
  const ring::Word handle = ring::Claim(header, header.members, made->members);
  ring::Member& member = made->members[0];
  ring::Seal(member.identity, 0, ring::Identity{.handle = handle, .id = 7});
  for (ring::Word position = 1; position <= calls; ++position) {
    const ring::Call call{.member = handle, .position = position, .shape = {.count = position}};
    ring::Seal(member.last[position % 2], position, call);
    member.position = position;
    ring::Append(made->calls, header.calls, call);
  }
  return made;
}

TEST(RingParser, LayoutIsThatOfEarlierReleases) {
  EXPECT_EQ(sizeof(ring::Ring), 458752U);
  EXPECT_EQ(offsetof(ring::Ring, openings), 438368U);
  EXPECT_EQ(ring::HashOf(1, ring::Opening{2, 3}), 0x1bd664637a71b73eU);
}

TEST(RingParser, TellsOnlyWhatIsNewAndAlwaysTheLastCollective) {
  const auto sample = SampleRing(5000);
  const auto steps = [&](const RingWish& wish) {
    const pb::Recording recording = *ParseRing(BytesOfRing(*sample), wish);
    return recording.memberships().empty() ? -1 : recording.memberships(0).steps_size();
  };
  EXPECT_EQ(steps({}), 2048);
  EXPECT_EQ(steps({.calls_told = 4990}), 10);
  EXPECT_EQ(steps({.calls_told = 5000, .members_told = 1}), 1);
  EXPECT_EQ(steps({.summary = true, .calls_told = 4990, .members_told = 1, .most_steps = 0}), 1);
  EXPECT_EQ(steps({.summary = true, .calls_told = 5000, .members_told = 1}), -1);
  const pb::Recording recording = *ParseRing(BytesOfRing(*sample), {});
  EXPECT_EQ(recording.overwritten(), 5000U - 2048);
  EXPECT_EQ(recording.damaged(), 0U);
  EXPECT_EQ(recording.marks(0).text(), "h\uFFFD");
  EXPECT_EQ(recording.kv().in_flight_bytes(), 64U);
}

TEST(RingParser, LeavesOutARecordThatADeathCutShort) {
  const auto sample = SampleRing(3);
  ++sample->header.calls;
  sample->calls[3].value.position = sample->members[0].last[0].value.position = 4;
  const pb::Recording recording = *ParseRing(BytesOfRing(*sample), {});
  EXPECT_EQ(recording.damaged(), 1U);
  EXPECT_EQ(recording.memberships(0).steps_size(), 3);
}

TEST(RingParser, RefusesWhatIsNoRing) {
  const auto sample = SampleRing(1);
  EXPECT_FALSE(ParseRing("", {}));
  EXPECT_FALSE(ParseRing(BytesOfRing(*sample).substr(0, sizeof(ring::Ring) - 1), {}));
  ++sample->header.magic;
  EXPECT_FALSE(ParseRing(BytesOfRing(*sample), {}));
}

TEST(RingParser, InventsNothingFromDamagedBytes) {
  const auto sample = SampleRing(40);
  constexpr std::array kParts = {size_t{8}, offsetof(ring::Ring, calls),
                                 offsetof(ring::Ring, pools), offsetof(ring::Ring, members)};
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::string bytes(BytesOfRing(*sample));
    for (unsigned changes = 1U << (seed % 8); changes > 0; --changes) {
      const size_t part = kParts[random() % kParts.size()];
      bytes[part + (random() % 300)] = static_cast<char>(random());
    }
    pb::Recording recording;
    ASSERT_TRUE(recording.ParseFromString(ParseRing(bytes, {})->SerializeAsString())) << seed;
    for (const pb::KvEvent& pool : recording.kv().pools()) EXPECT_EQ(pool.bytes(), 64U) << seed;
    for (const pb::Membership& membership : recording.memberships()) {
      EXPECT_EQ(membership.communicator(), 7U) << seed;
      for (const pb::Membership::Step& step : membership.steps())
        EXPECT_EQ(step.collective().count(), step.collective().position()) << seed;
    }
  }
}

TEST(RingMapping, TakesOnlyMemoryThatCannotShrink) {
  const auto memory = [](size_t size, int seals) {
    Fd fd(memfd_create("ring", MFD_ALLOW_SEALING));
    EXPECT_EQ(ftruncate(fd.Get(), size), 0);
    EXPECT_EQ(fcntl(fd.Get(), F_ADD_SEALS, seals), 0);
    return fd;
  };
  EXPECT_TRUE(RingMapping::Of(memory(sizeof(ring::Ring), F_SEAL_SHRINK).Get()));
  EXPECT_FALSE(RingMapping::Of(memory(sizeof(ring::Ring), F_SEAL_GROW).Get()));
  EXPECT_FALSE(RingMapping::Of(memory(4096, F_SEAL_SHRINK).Get()));
  EXPECT_FALSE(RingMapping::Of(MakePipe().first.Get()));
}

}  // namespace
}  // namespace rankwatch
