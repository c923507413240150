#include "runner/verdict/collectives/mismatch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using Side = std::vector<const Participant*>;

const Participant::Step& StepOf(const Mismatch& mismatch, const Participant* participant) {
  return participant->steps.at(mismatch.position);
}

const pb::Collective& IssuedBy(const Mismatch& mismatch, const Side& side) {
  return *StepOf(mismatch, side.front()).collective;
}

bool SidesDifferIn(const Mismatch& mismatch, const auto& field) {
  const auto value = [&](const Side& side) { return std::invoke(field, IssuedBy(mismatch, side)); };
  return std::ranges::any_of(
      mismatch.sides, [&](const Side& side) { return value(side) != value(mismatch.sides[0]); });
}

// Where all issued one function: " with count 512 and root 2", of what differs.
std::string ArgumentsPhrase(const Mismatch& mismatch, const pb::Collective& own) {
  if (SidesDifferIn(mismatch, &pb::Collective::function)) return "";
  std::vector<std::string> parts;
  if (SidesDifferIn(mismatch, &pb::Collective::count))
    parts.push_back(fmt::format("count {}", own.count()));
  if (SidesDifferIn(mismatch, &pb::Collective::type))
    parts.push_back(own.type().empty() ? "no type" : "type " + own.type());
  if (SidesDifferIn(mismatch, &pb::Collective::root))
    parts.push_back(own.root() < 0 ? "no root" : fmt::format("root {}", own.root()));
  return fmt::format("{}{}", parts.empty() ? "" : " with ", fmt::join(parts, " and "));
}

// The last position at which every side has a member that still agrees.
std::uint64_t LastAgreement(const Mismatch& mismatch) {
  std::map<std::uint64_t, std::set<const Side*>> sides_at;
  for (const Side& side : mismatch.sides) {
    for (const Participant* participant : side) {
      for (const auto& [position, step] : participant->steps) sides_at[position].insert(&side);
    }
  }
  std::uint64_t last = 0;
  for (const auto& [position, sides] : sides_at) {
    if (position < mismatch.position && sides.size() == mismatch.sides.size()) last = position;
  }
  return last;
}

void SetMoment(Mismatch& mismatch) {
  const auto time = [](const Participant::Step* step) { return step->collective->time_ns(); };
  std::vector<const Participant::Step*> firsts;
  for (const Side& side : mismatch.sides) {
    const Participant::Step*& first = firsts.emplace_back(&StepOf(mismatch, side.front()));
    for (const Participant* one : side)
      first = std::ranges::min(first, &StepOf(mismatch, one), {}, time);
  }
  std::ranges::sort(firsts, {}, time);
  mismatch.time = time(firsts[1]);
  mismatch.where = firsts[1]->where;
}

std::optional<std::uint64_t> FirstDisagreement(const Communicator& communicator) {
  std::optional<std::uint64_t> first;
  std::map<std::uint64_t, std::uint64_t> digests;
  for (const Participant& participant : communicator.participants) {
    for (const auto& [position, step] : participant.steps) {
      if (digests.try_emplace(position, step.digest).first->second != step.digest)
        first = std::min(first.value_or(position), position);
    }
  }
  return first;
}

}  // namespace

std::optional<Mismatch> MismatchOf(const Communicator& communicator) {
  const std::optional<std::uint64_t> position = FirstDisagreement(communicator);
  if (!position) return std::nullopt;
  Mismatch mismatch{.communicator = &communicator, .position = *position};
  std::map<std::uint64_t, Side> by_digest;
  for (const Participant& participant : communicator.participants) {
    if (participant.steps.contains(*position))
      by_digest[StepOf(mismatch, &participant).digest].push_back(&participant);
  }
  for (auto& [digest, side] : by_digest) mismatch.sides.push_back(std::move(side));
  std::ranges::sort(mismatch.sides, {},
                    [](const Side& side) { return std::pair(side.size(), side.front()->rank); });
  mismatch.agreed = LastAgreement(mismatch);
  SetMoment(mismatch);
  return mismatch;
}

bool Mismatch::HasMajority() const {
  size_t all = 0;
  for (const Side& side : sides) all += side.size();
  return 2 * sides.back().size() > all;
}

std::string Mismatch::Summary() const {
  constexpr size_t kMostNamed = 3;
  size_t all = 0;
  for (const Side& side : sides) all += side.size();
  const int ranks = Subject().membership->ranks();
  const bool are_all = all == communicator->participants.size() && std::cmp_less_equal(ranks, all);
  const std::string others =
      HasMajority() && are_all ? "the others" : ParticipantsPhrase(sides.back());
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(sides.size() - 1, kMostNamed); ++i) {
    const pb::Collective& own = IssuedBy(*this, sides[i]);
    std::string& part = parts.emplace_back(ParticipantsPhrase(sides[i]));
    if (!IsExact()) continue;
    part += fmt::format(" issued {} #{}{}", own.function(), position, ArgumentsPhrase(*this, own));
  }
  if (!IsExact()) {
    return fmt::format("{} issued other collectives than {}, somewhere from #{} to #{}",
                       fmt::join(parts, " and "), others, agreed + 1, position);
  }
  const pb::Collective& usual = IssuedBy(*this, sides.back());
  const std::string arguments = ArgumentsPhrase(*this, usual);
  return fmt::format("{} where {} issued {}", fmt::join(parts, " and "), others,
                     arguments.empty() ? usual.function() : "it" + arguments);
}

std::vector<std::string> Mismatch::Evidence() const {
  constexpr size_t kMostListed = 8;
  std::vector<std::string> lines;
  if (!HasMajority())
    lines.emplace_back("there is no majority, so any of them may be the wrong one");
  for (size_t i = 0; IsExact() && i < std::min(sides.size(), kMostListed); ++i) {
    lines.push_back(fmt::format("{}: {}", ParticipantsPhrase(sides[i]),
                                CollectivePhrase(IssuedBy(*this, sides[i]))));
  }
  if (!IsExact()) lines.emplace_back("the recorders no longer held the first one that differs");
  const std::string name = communicator->Phrase();
  if (agreed > 0) {
    lines.push_back(fmt::format("on {} they had agreed up to #{}", name, agreed));
  } else {
    lines.push_back((IsExact() ? "it was the first collective on " : "they were on ") + name);
  }
  return lines;
}

std::string Mismatch::Mark() const {
  if (!IsExact()) return "";
  std::set<std::string> functions;
  for (const Side& side : sides) functions.insert(IssuedBy(*this, side).function());
  return fmt::format("{}", fmt::join(functions, " "));
}

std::string CollectivePhrase(const pb::Collective& collective) {
  std::vector<std::string> parts;
  if (collective.count() > 0) parts.push_back(fmt::format("count {}", collective.count()));
  if (!collective.type().empty()) parts.push_back(collective.type());
  if (collective.root() >= 0) parts.push_back(fmt::format("root {}", collective.root()));
  return fmt::format("{} #{}{}", collective.function(), collective.position(),
                     parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", ")));
}

std::string ParticipantsPhrase(const std::vector<const Participant*>& participants) {
  std::vector<int> ranks;
  ranks.reserve(participants.size());
  for (const Participant* participant : participants) ranks.push_back(participant->rank);
  return RanksPhrase(ranks);
}

}  // namespace rankwatch
