#include "runner/verdict/exceptions/exceptions.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "proto/standstill.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"
#include "runner/verdict/exceptions/complaint.h"
#include "runner/verdict/exceptions/fatality.h"
#include "runner/verdict/exceptions/victims.h"
#include "runner/verdict/hangs/hang.h"
#include "runner/verdict/incidents/chain.h"

namespace rankwatch {

namespace {

// What tells one exception from another of its type: the words, and no path, name or number.
std::string MarkOf(const pb::PythonException& exception) {
  static const LazyRE2 kParticular = {R"('[^']*'|"[^"]*"|\S*[\d/_.]\S+|\d)"};
  static const LazyRE2 kWord = {R"(([A-Za-z]+))"};
  constexpr int kMostWords = 4;
  std::string message = FirstLineOf(exception.message());
  RE2::GlobalReplace(&message, *kParticular, " ");
  std::string mark = exception.type();
  re2::StringPiece rest(message);
  std::string word;
  for (int count = 0; count < kMostWords && RE2::FindAndConsume(&rest, *kWord, &word); ++count)
    mark += " " + word;
  return mark;
}

Incident IncidentOfException(const Raised& raised) {
  Incident incident{.time = raised.time,
                    .worker = raised.worker,
                    .diagnosis = {pb::Cause::python_exception,
                                  "raised " + raised.Headline(),
                                  {},
                                  MarkOf(raised.First())},
                    .process = raised.process,
                    .last_output = raised.traceback->text(),
                    .traceback = raised.traceback};
  *incident.process.add_threads()->mutable_python_stack() = raised.First().stack();
  std::vector<std::string>& evidence = incident.diagnosis.evidence;
  for (bool is_later = false; const pb::PythonException& exception : raised.traceback->chain()) {
    if (is_later) evidence.push_back("that led to " + FirstLineOf(ExceptionText(exception)));
    is_later = is_later || &exception == &raised.First();
  }
  evidence.push_back(raised.end ? "it then " + EndPhrase(raised.end->ending())
                                : "it had not ended yet");
  return incident;
}

// Whether it only tells that a peer has gone or is silent.
bool IsAboutPeer(const Incident& incident) {
  static const LazyRE2 kWords = {
      R"(Connection (closed|reset) by peer|Timed out waiting \d+ms for|^(Connection(Refused|Reset)|BrokenPipe|EOF)Error)"};
  return incident.traceback &&
         RE2::PartialMatch(ExceptionText(FirstException(*incident.traceback)), *kWords);
}

// Puts such exceptions behind the first other trouble of their test, and drops them if it has none
// or if their process came later.
void DemoteThoseAboutPeers(const std::vector<Incident>& deaths, std::vector<Incident>& exceptions) {
  std::map<std::string, std::int64_t> first;
  const auto test_of = [](const Incident& one) {
    return one.Tests().empty() ? "" : one.Tests()[0];
  };
  const auto note = [&](const Incident& one) {
    if (one.IsHang() || IsAboutPeer(one)) return;
    std::int64_t& time = first.emplace(test_of(one), one.time).first->second;
    time = std::min(time, one.time);
  };
  std::ranges::for_each(deaths, note);
  std::ranges::for_each(exceptions, note);
  std::erase_if(exceptions, [&](const Incident& one) {
    return IsAboutPeer(one) &&
           (!first.contains(test_of(one)) || first.at(test_of(one)) < one.process.started_ns());
  });
  for (Incident& one : exceptions) {
    if (IsAboutPeer(one)) one.time = std::max(one.time, first.at(test_of(one)) + 1);
  }
}

// Holds each exception against what became of its test.
class LinkSearch {
 public:
  LinkSearch(const GangRecord& gang, const Evidence::Events& events, const ProcessEnds& ends,
             const std::vector<Incident>& incidents, const std::vector<Raised>& all)
      : gang_(gang), ends_(ends), victims_(gang, events, ends) {
    for (const pb::Event& event : events) {
      if (!event.test_failed().tests().empty() && event.time_ns() < gang.cut_at.value_or(INT64_MAX))
        failures_[event.test_failed().tests(0)].push_back(&event);
    }
    for (const Incident& incident : incidents) {
      if (incident.IsHang() && !incident.Tests().empty())
        hangs_.emplace(incident.Tests()[0], &incident);
    }
    for (const Raised& raised : all) {
      ++repeats_[{TestOf(raised), raised.Headline()}];
      if (!IsDescendant(raised.process) && IsUncaught(*raised.traceback))
        own_[TestOf(raised)] = &raised;
    }
  }

  bool IsLinked(const Raised& raised, Fatality fatality) {
    if (raised.process.whereabouts().tests().empty()) return HasVictims(raised, fatality);
    const pb::Event* failure = FailureAround(raised);
    const auto hang = hangs_.find(TestOf(raised));
    if (failure && failure->time_ns() < raised.time) return HasVictims(raised, fatality);
    if (failure && failure->test_failed().passed_limit_s() == 0) {
      if (ExplainsFailure(raised, fatality, *failure)) return true;
    } else if (hang != hangs_.end() && hang->second->time >= raised.time) {
      if (ExplainsHang(raised, fatality, *hang->second)) return true;
    } else if (IsAtStandstill(raised) && fatality != Fatality::kSurvived) {
      return !IsReplaced(raised, INT64_MAX) && !TopSequel(raised, INT64_MAX).reaped();
    }
    return HasVictims(raised, fatality);
  }

 private:
  static std::string TestOf(const Raised& raised) {
    const TestChain& tests = raised.process.whereabouts().tests();
    return tests.empty() ? "" : tests[0];
  }

  // The first of the innermost test that it ran below.
  const pb::Event* FailureAround(const Raised& raised) {
    const TestChain& own = raised.process.whereabouts().tests();
    const pb::Event* best = nullptr;
    for (const pb::Event* failure : failures_[TestOf(raised)]) {
      const TestChain& tests = failure->test_failed().tests();
      if (tests.size() <= own.size() && std::equal(tests.begin(), tests.end(), own.begin()) &&
          (!best || tests.size() > best->test_failed().tests_size()))
        best = failure;
    }
    return best;
  }

  bool IsAtStandstill(const Raised& raised) const {
    const TestRecord* test = gang_.Test(TestOf(raised));
    return test && test->unfinished > 0 && !gang_.ended && !gang_.cut_at &&
           gang_.StalledSince(kLongStandstillS);
  }

  bool IsReplaced(const Raised& raised, std::int64_t time) const {
    return std::ranges::any_of(
        ends_.OfLineage(raised.worker, raised.process), [&](const pb::Event* end) {
          return ends_.SequelOf(raised.worker, end->ending().process().pid(), time).replaced();
        });
  }

  // Of the highest process that has ended with it, if the test's own process started that.
  pb::Sequel TopSequel(const Raised& raised, std::int64_t time) const {
    const std::vector<const pb::Event*> lineage = ends_.OfLineage(raised.worker, raised.process);
    if (lineage.empty() || !lineage.back()->ending().process().started_by_test()) return {};
    return ends_.SequelOf(raised.worker, lineage.back()->ending().process().pid(), time);
  }

  bool HasVictims(const Raised& raised, Fatality fatality) const {
    if (fatality == Fatality::kSurvived || raised.process.fixture_pid() == 0) return false;
    const std::vector<const pb::Event*> victims =
        victims_.Of(raised.worker, raised.process, raised.time, false);
    return !victims.empty() && !IsReplaced(raised, victims[0]->time_ns());
  }

  // Whether the test has seen its status, and has then run something else that failed.
  bool HasLaterFailedChild(const Raised& raised, std::int64_t time) const {
    if (!raised.end || !TopSequel(raised, time).awaited()) return false;
    const auto first =
        std::ranges::upper_bound(ends_.All(), raised.end->time_ns(), {}, &pb::Event::time_ns);
    const auto last =
        std::ranges::upper_bound(first, ends_.All().end(), time, {}, &pb::Event::time_ns);
    return std::any_of(first, last, [&](const pb::Event* end) {
      const pb::Process& process = end->ending().process();
      return end->worker() == raised.worker && process.started_by_test() &&
             process.started_ns() > raised.end->time_ns() && FailedByItself(end->ending());
    });
  }

  bool ExplainsFailure(const Raised& raised, Fatality fatality, const pb::Event& event) const {
    const pb::TestFailed& failure = event.test_failed();
    if (IsReplaced(raised, event.time_ns())) return false;
    // TensorRT-LLM's worker hands the exception itself to the test, and then waits in its pool.
    const bool was_handed_over =
        std::ranges::any_of(failure.causes(), [&](const pb::PythonException& cause) {
          return cause.type() == raised.First().type() &&
                 FirstLineOf(cause.message()) == FirstLineOf(raised.First().message());
        });
    if (was_handed_over && !raised.traceback->handler().in_loop()) return true;
    if (fatality == Fatality::kSurvived) return false;
    // A script that fails has only a status, and its own traceback tells why.
    const auto own = own_.find(TestOf(raised));
    const std::string words = own == own_.end()
                                  ? failure.message()
                                  : ExceptionText(*own->second->traceback->chain().rbegin());
    const Complaint complaint = own == own_.end() ? ComplaintOf(failure) : ComplaintIn(words);
    if (raised.traceback->quoted() || Quotes(words, raised)) return true;
    if (complaint.of_exit && !HasLaterFailedChild(raised, event.time_ns())) return true;
    // The test has seen its status, and fails over something else. No test expects the end of an
    // engine that it shares.
    if (TopSequel(raised, event.time_ns()).awaited() && raised.process.fixture_pid() == 0)
      return false;
    const std::vector<const pb::Event*> lineage = ends_.OfLineage(raised.worker, raised.process);
    const auto has_failed = [](const pb::Event* end) { return FailedByItself(end->ending()); };
    const bool is_clear = fatality == Fatality::kSure || std::ranges::any_of(lineage, has_failed);
    const bool ends_fixture = std::ranges::any_of(lineage, [&](const pb::Event* end) {
      return end->ending().process().pid() == raised.process.fixture_pid() &&
             end->time_ns() <= event.time_ns();
    });
    const bool uses_fixture = std::ranges::count(failure.fixtures(), raised.process.fixture()) > 0;
    return complaint.of_silence ||
           (is_clear && (complaint.of_error || (ends_fixture && uses_fixture)));
  }

  bool ExplainsHang(const Raised& raised, Fatality fatality, const Incident& hang) {
    constexpr int kEndlessRepeats = 3;
    const TestRecord* test = gang_.Test(TestOf(raised));
    const HangSnapshot& snapshot =
        snapshots_.try_emplace(&hang, gang_, hang.time, test ? test->started : 0).first->second;
    if (fatality == Fatality::kSurvived) return HasLeftItsPeers(raised, snapshot);
    // A pool replaces a worker that cannot start, for ever.
    if (repeats_[{TestOf(raised), raised.Headline()}] >= kEndlessRepeats &&
        IsStillRepeating(raised, hang))
      return true;
    if (IsReplaced(raised, hang.time) || ProgressOf(gang_, snapshot, hang) == "working")
      return false;
    const pb::Sequel sequel = TopSequel(raised, hang.time);
    if (!sequel.reaped()) return true;
    const std::optional<ThreadView> waiter = snapshot.TestThread(hang.worker, hang.process.pid());
    return waiter && WaitsForNobody(*waiter, sequel.awaited());
  }

  bool IsStillRepeating(const Raised& raised, const Incident& hang) const {
    return Seconds(hang.time - raised.time) < LastStretchS(hang.limit_s);
  }

  // vLLM's worker logs an exception in a step, and waits for the next while its peers wait for it.
  static bool HasLeftItsPeers(const Raised& raised, const HangSnapshot& snapshot) {
    const ProcessView* own = snapshot.Find(raised.worker, raised.process.pid());
    const auto communicates = [](const ProcessView* view) {
      return CommunicationEntry(HangSnapshot::MainThread(*view).summary->stacks.native_stack())
          .has_value();
    };
    if (!own || !raised.process.has_rank() || raised.traceback->below_error() ||
        !raised.traceback->prefixed())
      return false;
    const ThreadView main = HangSnapshot::MainThread(*own);
    const pb::Wait::Kind wait = main.thread->wait().kind();
    return !communicates(own) &&
           (wait == pb::Wait::POLL || wait == pb::Wait::SOCKET || wait == pb::Wait::PIPE_READ) &&
           std::ranges::any_of(snapshot.RankedProcesses(), communicates);
  }

  // For something that no living process is known to owe. A test that `has_awaited` the end knows
  // of it, and only a queue or a pipe of that child would tie its hang to that.
  static bool WaitsForNobody(const ThreadView& waiter, bool has_awaited) {
    const pb::Wait& wait = waiter.thread->wait();
    const Stack& python = waiter.summary->stacks.python_stack();
    const bool on_queue =
        !python.empty() && python[0].file().find("/multiprocessing/") != std::string::npos;
    const bool for_input =
        wait.polls() || wait.kind() == pb::Wait::POLL || wait.kind() == pb::Wait::SOCKET;
    return (on_queue || wait.kind() == pb::Wait::PIPE_READ || (for_input && !has_awaited)) &&
           wait.peers().empty();
  }

  const GangRecord& gang_;
  const ProcessEnds& ends_;
  Victims victims_;
  // By outermost test.
  std::map<std::string, std::vector<const pb::Event*>> failures_;
  std::map<std::string, const Incident*> hangs_;
  std::map<std::string, const Raised*> own_;
  std::map<std::pair<std::string, std::string>, int> repeats_;
  std::map<const Incident*, HangSnapshot> snapshots_;
};

}  // namespace

std::vector<Incident> ExceptionsIn(const GangRecord& gang, const Evidence::Events& events,
                                   const ProcessEnds& ends,
                                   const std::vector<Incident>& incidents) {
  const std::vector<Raised> all = RaisedIn(gang, events, ends);
  if (all.empty()) return {};
  const std::vector<Fatality> fatalities = FatalitiesOf(all, ends);
  LinkSearch links(gang, events, ends, incidents, all);
  std::vector<Incident> exceptions;
  for (size_t index = 0; index < all.size(); ++index) {
    if (!IsDescendant(all[index].process) || !links.IsLinked(all[index], fatalities[index]))
      continue;
    Incident incident = IncidentOfException(all[index]);
    if (!InnerTestIsUnmoved(gang, incident)) exceptions.push_back(std::move(incident));
  }
  DemoteThoseAboutPeers(incidents, exceptions);
  return exceptions;
}

}  // namespace rankwatch
