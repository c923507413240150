#include "runner/verdict/exceptions/raised.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "runner/text/first_line.h"
#include "runner/text/utf8.h"
#include "runner/verdict/hangs/stack_summary.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

namespace {

class WriterSearch {
 public:
  WriterSearch(const GangRecord& gang, const Evidence::Events& events, const ProcessEnds& ends)
      : gang_(gang), ends_(ends), summaries_(gang) {
    for (const pb::Event& event : events) {
      for (const pb::Process& process : event.look().processes())
        sightings_.emplace(std::pair(event.worker(), process.pid()), &process);
    }
  }

  // Fills in the process. False if it cannot be told.
  bool Complete(Raised& raised) {
    const pb::Process* writer = raised.traceback->quoted() ? QuotedChild(raised) : Writer(raised);
    if (!writer) return false;
    raised.process = *writer;
    raised.process.clear_threads();
    if (raised.traceback->has_rank()) raised.process.set_rank(raised.traceback->rank());
    raised.in_handler = WasInHandler(raised, *writer);
    raised.end = ends_.Of(raised.worker, writer->pid());
    if (!raised.end) return true;
    const pb::Process& at_end = raised.end->ending().process();
    if (!raised.process.has_rank() && at_end.has_rank()) raised.process.set_rank(at_end.rank());
    raised.time = std::min(raised.time, raised.end->time_ns());
    if (raised.traceback->quoted() || IsUncaught(*raised.traceback)) taken_.insert(raised.end);
    return true;
  }

 private:
  bool WasInHandler(const Raised& raised, const pb::Process& process) {
    const auto is_there = [&](const pb::Thread& thread) {
      return IsInHandler(*raised.traceback, summaries_.Of(thread).stacks.python_stack());
    };
    if (!raised.traceback->has_handler()) return false;
    const pb::Event* end = ends_.Of(raised.worker, process.pid());
    if (end && std::ranges::any_of(end->ending().process().threads(), is_there)) return true;
    const auto [first, last] = sightings_.equal_range({raised.worker, process.pid()});
    return std::any_of(first, last, [&](const auto& seen) {
      return std::ranges::any_of(seen.second->threads(), is_there);
    });
  }

  const pb::Process* Writer(const Raised& raised) {
    const auto& writers = raised.traceback->writers();
    if (writers.size() == 1) return &writers[0];
    for (const pb::Process& writer : writers) {
      if (WasInHandler(raised, writer)) return &writer;
    }
    if (const pb::Process* ended = FirstToEnd(raised)) return ended;
    const bool is_alone = std::ranges::count_if(writers, IsDescendant) == 1 &&
                          (!IsUncaught(*raised.traceback) ||
                           gang_.Worker(raised.worker).start.tier() == pb::Tier::passive);
    return is_alone ? &*std::ranges::find_if(writers, IsDescendant) : nullptr;
  }

  // One that had ended before wrote into a pipe, and the last of those is the likeliest.
  const pb::Process* FirstToEnd(const Raised& raised) const {
    constexpr double kLongestExitS = 60;
    const pb::Process* best = nullptr;
    std::tuple<bool, bool, std::int64_t> best_fit;
    for (const pb::Process& writer : raised.traceback->writers()) {
      const pb::Event* end = ends_.Of(raised.worker, writer.pid());
      if (!end || taken_.contains(end) || Seconds(end->time_ns() - raised.time) > kLongestExitS ||
          (!FailedByItself(end->ending()) && !raised.traceback->handler().ends_process()))
        continue;
      // pytest prints no traceback of its own, whereas a script does.
      const bool is_framework = writer.whereabouts().in_session();
      const std::tuple fit(is_framework, end->time_ns() < raised.time,
                           std::abs(end->time_ns() - raised.time));
      if (!best || fit < best_fit) std::tie(best, best_fit) = std::tuple(&writer, fit);
    }
    return best;
  }

  // A parent quotes the first child that it finds to have failed, soon after.
  const pb::Process* QuotedChild(const Raised& raised) const {
    constexpr double kLongestCleanUpS = 120;
    const pb::Process* best = nullptr;
    for (const pb::Event* end : ends_.All()) {
      const pb::Process& process = end->ending().process();
      const double before_s = Seconds(raised.time - end->time_ns());
      if (end->worker() != raised.worker || before_s < 0 || before_s > kLongestCleanUpS ||
          !IsDescendant(process) || end->ending().exit_code() == 0 || taken_.contains(end) ||
          ends_.SequelOf(raised.worker, process.pid(), raised.time).replaced() ||
          !InSameTest(process.whereabouts(), raised.process.whereabouts()))
        continue;
      if (process.has_rank() && raised.traceback->has_rank() &&
          process.rank() == raised.traceback->rank())
        return &process;
      // A test quotes the child that it has just run.
      if ((!best || !raised.traceback->has_rank()) && !process.has_rank()) best = &process;
    }
    return best;
  }

  const GangRecord& gang_;
  const ProcessEnds& ends_;
  StackSummaries summaries_;
  std::multimap<std::pair<int, int>, const pb::Process*> sightings_;  // By worker and pid.
  std::set<const pb::Event*> taken_;
};

}  // namespace

std::string Raised::Headline() const {
  constexpr size_t kLongest = 500;
  const std::string line = FirstLineOf(ExceptionText(First()));
  return line.size() > kLongest ? TextHead(line, kLongest) + "…" : line;
}

std::vector<Raised> RaisedIn(const GangRecord& gang, const Evidence::Events& events,
                             const ProcessEnds& ends) {
  std::map<std::pair<int, int>, const pb::Event*> fullest;  // By worker and number.
  for (const pb::Event& event : events) {
    if (!event.traceback().chain().empty())
      fullest[{event.worker(), event.traceback().number()}] = &event;
  }
  if (fullest.empty()) return {};
  std::vector<Raised> all;
  for (const auto& [key, event] : fullest) {
    all.push_back(
        {.traceback = &event->traceback(), .worker = event->worker(), .time = event->time_ns()});
    *all.back().process.mutable_whereabouts() = event->traceback().whereabouts();
  }
  std::ranges::stable_sort(all, {}, &Raised::time);
  WriterSearch search(gang, events, ends);
  std::vector<Raised> known;
  std::map<std::pair<int, std::string>, size_t> last_like;
  for (Raised& raised : all) {
    // A child may log its exception and hand it to its parent too.
    const auto logged = last_like.find({raised.worker, raised.Headline()});
    if (raised.traceback->quoted() && logged != last_like.end() &&
        InSameTest(known[logged->second].process.whereabouts(), raised.process.whereabouts())) {
      pb::Process& writer = known[logged->second].process;
      if (!writer.has_rank() && raised.traceback->has_rank())
        writer.set_rank(raised.traceback->rank());
    } else if (search.Complete(raised)) {
      PlaceInTest(gang, raised.worker, raised.time, raised.process);
      if (!raised.traceback->quoted()) last_like[{raised.worker, raised.Headline()}] = known.size();
      known.push_back(std::move(raised));
    }
  }
  std::ranges::stable_sort(known, {}, &Raised::time);
  return known;
}

bool IsInHandler(const pb::Traceback& traceback, const Stack& stack) {
  const Stack& caught = traceback.chain().rbegin()->stack();
  if (caught.empty() || !traceback.has_handler()) return false;
  const pb::Frame& catcher = *caught.rbegin();
  return std::ranges::any_of(stack, [&](const pb::Frame& frame) {
    // py-spy puts the class before a method's name.
    return frame.file() == catcher.file() &&
           ("." + frame.function()).ends_with("." + catcher.function()) &&
           frame.line() >= traceback.handler().first_line() &&
           frame.line() <= traceback.handler().last_line();
  });
}

}  // namespace rankwatch
