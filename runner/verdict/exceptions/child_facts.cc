#include "runner/verdict/exceptions/child_facts.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "runner/text/phrases.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/exceptions/raised.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

namespace {

std::string ChildPhrase(const pb::Process& process) {
  return (process.has_rank() ? RanksPhrase({process.rank()}) + ", " : "") + NamePhrase(process) +
         (process.has_rank() ? "," : "");
}

std::string RaisedPhrase(const Raised& raised) {
  pb::Thread thread;
  *thread.mutable_python_stack() = raised.First().stack();
  const std::string place = PlaceOf(thread);
  return raised.Headline() + (place.empty() ? "" : " (in " + place + ")");
}

pb::StackGroup GroupOfKilled(const GangRecord& gang, const pb::Event& end) {
  const pb::Process& process = end.ending().process();
  pb::StackGroup group;
  group.set_summary(NamePhrase(process) + ", when it was killed");
  *group.mutable_native_stack() = process.threads(0).native_stack();
  *group.mutable_python_stack() = process.threads(0).python_stack();
  pb::StackGroup::Member& member = *group.add_members();
  member.set_rank(gang.RankOf(end.worker(), process));
  member.set_unranked(!gang.HasRank(process));
  member.set_pid(process.pid());
  member.set_tid(process.pid());
  return group;
}

// The test's events, after the ends of its fixtures' processes in earlier tests.
Evidence::Events EventsBearingOn(const GangRecord& gang, const std::string& id) {
  const TestRecord* test = gang.Test(id);
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  Evidence::Events events;
  for (const std::string& fixture :
       (failure ? *failure : pb::Event::default_instance()).test_failed().fixtures()) {
    const auto ends = gang.fixture_ends.find({failure->worker(), fixture});
    if (ends == gang.fixture_ends.end()) continue;
    for (const pb::Event* end : ends->second) {
      if (end->time_ns() < test->started) events.emplace_back(*end);
    }
  }
  std::ranges::copy(gang.EvidenceOf(id), std::back_inserter(events));
  return events;
}

}  // namespace

ChildFacts ChildFactsOf(const GangRecord& gang, const std::string& test, std::int64_t time) {
  constexpr size_t kMostLines = 5;
  const Evidence::Events events = EventsBearingOn(gang, test);
  const ProcessEnds ends(events);
  std::multimap<std::int64_t, std::string> lines;
  std::map<const pb::Event*, std::string> errors;  // By the end of their process.
  std::map<std::pair<int, int>, std::pair<std::int64_t, std::string>> logged;  // The last of each.
  for (const Raised& raised : RaisedIn(gang, events, ends)) {
    if (!IsDescendant(raised.process) || raised.time > time) continue;
    if (raised.end && raised.end->time_ns() <= time && raised.end->ending().exit_code() != 0) {
      errors[raised.end] = ", after " + RaisedPhrase(raised);
    } else if (!raised.traceback->below_error()) {
      logged[{raised.worker, raised.process.pid()}] = {
          raised.time, ChildPhrase(raised.process) + " had logged " + RaisedPhrase(raised)};
    }
  }
  for (const auto& [writer, line] : logged) lines.insert(line);
  ChildFacts facts;
  for (const pb::Event* end : ends.All()) {
    const pb::Ending& ending = end->ending();
    if (!IsDescendant(ending.process()) || Diagnose(ending)) continue;
    const bool has_stack =
        !ending.process().threads().empty() && !PlaceOf(ending.process().threads(0)).empty();
    if (has_stack && EnderOf(ending).relation() == pb::Sender::ANCESTOR) {
      facts.stacks.push_back(GroupOfKilled(gang, *end));
      lines.emplace(end->time_ns(),
                    fmt::format("{} {} in {}", ChildPhrase(ending.process()), EndPhrase(ending),
                                PlaceOf(ending.process().threads(0))));
    } else if (end->time_ns() <= time && ending.signal().name() != "SIGPIPE") {
      lines.emplace(
          end->time_ns(),
          fmt::format("{} {}, {} earlier{}", ChildPhrase(ending.process()), EndPhrase(ending),
                      SecondsPhrase(Seconds(time - end->time_ns())), errors[end]));
    }
  }
  for (const auto& [when, line] :
       lines | std::views::drop(lines.size() - std::min(lines.size(), kMostLines)))
    facts.lines.push_back(line);
  return facts;
}

}  // namespace rankwatch
