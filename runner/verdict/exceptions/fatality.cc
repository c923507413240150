#include "runner/verdict/exceptions/fatality.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "runner/text/first_line.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {

namespace {

constexpr double kLongestShutdownS = 60;
constexpr double kPromptEndS = 15;
// Only so many of the next tracebacks are held against each.
constexpr int kMostCompared = 64;

bool IsAncestor(const pb::Process& above, const pb::Process& below) {
  return std::ranges::count(below.ancestors(), above.pid()) > 0;
}

bool IsAnswerToSignal(const Raised& raised) {
  static const LazyRE2 kAnswer = {R"(KeyboardInterrupt|SystemExit|(.*\.)?CancelledError)"};
  // A signal's handler may raise anything.
  const pb::Ending& ending = raised.end ? raised.end->ending() : pb::Ending::default_instance();
  const bool was_told = ending.has_handled_signal_age_s() &&
                        ending.handled_signal().time_ns() <= raised.time &&
                        ending.handled_signal().sender().relation() > pb::Sender::ANCESTOR;
  return was_told || RE2::FullMatch(raised.First().type(), *kAnswer);
}

// Whether a later traceback shows that the process went on.
bool GoesOnTo(const Raised& raised, const Raised& later) {
  const auto in_handler = [&](const pb::PythonException& one) {
    return IsInHandler(*raised.traceback, one.stack());
  };
  return later.worker == raised.worker && later.process.pid() == raised.process.pid() &&
         later.Headline() != raised.Headline() && !IsAnswerToSignal(later) &&
         std::ranges::none_of(later.traceback->chain(), in_handler);
}

// Whether the test had begun to end the process, or one above it, by the time that it ended.
bool WasCleanedUp(const Raised& raised, const std::vector<const pb::Event*>& lineage) {
  const pb::Ending& top = lineage.back()->ending();
  const pb::Signal& signal = top.has_signal() ? top.signal() : top.handled_signal();
  return signal.sender().relation() == pb::Sender::ANCESTOR &&
         (!raised.end || signal.time_ns() <= raised.end->time_ns());
}

bool HasOtherDeath(const Raised& raised, const ProcessEnds& ends) {
  const auto first = std::ranges::lower_bound(ends.All(), raised.time, {}, &pb::Event::time_ns);
  return std::ranges::any_of(
      std::ranges::subrange(first, ends.All().end()) | std::views::take(kMostCompared),
      [&](const pb::Event* end) {
        const pb::Process& other = end->ending().process();
        return end->time_ns() < raised.end->time_ns() && !IsAncestor(other, raised.process) &&
               Diagnose(end->ending());
      });
}

// For one that was caught by clauses that do not end the process themselves.
bool MayHaveEnded(const Raised& raised, bool any_failed) {
  const pb::Traceback& traceback = *raised.traceback;

  // Programs try optional imports, and go on.
  const bool is_of_import =
      raised.First().type() == "ImportError" || raised.First().type() == "ModuleNotFoundError";
  return (traceback.has_handler() ? traceback.handler().ends_work() : any_failed) ||
         (traceback.prefixed() && !is_of_import);
}

Fatality ByItsOwnEnd(const Raised& raised, bool is_last, const ProcessEnds& ends) {
  const pb::Traceback& traceback = *raised.traceback;
  const bool succeeded =
      raised.end && raised.end->ending().has_exit_code() && raised.end->ending().exit_code() == 0;
  if (traceback.aside()) return Fatality::kSurvived;
  if (traceback.quoted() || (IsUncaught(traceback) && !succeeded)) return Fatality::kSure;
  if (traceback.below_error() || !is_last) return Fatality::kSurvived;
  if (raised.in_handler) return Fatality::kSure;
  std::vector<const pb::Event*> lineage = ends.OfLineage(raised.worker, raised.process);
  if (lineage.empty() || traceback.handler().in_loop() || WasCleanedUp(raised, lineage))
    return Fatality::kSurvived;
  const double after_s = Seconds(lineage.front()->time_ns() - raised.time);
  const bool any_failed = std::ranges::any_of(
      lineage, [](const pb::Event* end) { return FailedByItself(end->ending()); });
  if (traceback.handler().ends_process() && after_s < kLongestShutdownS &&
      (raised.end || any_failed))
    return Fatality::kSure;
  // One that was killed outside its handler had gone on.
  const bool is_likely = raised.end && after_s < kPromptEndS && MayHaveEnded(raised, any_failed) &&
                         raised.end->ending().process().threads().empty() &&
                         !HasOtherDeath(raised, ends);
  return is_likely ? Fatality::kLikely : Fatality::kSurvived;
}

}  // namespace

std::vector<Fatality> FatalitiesOf(const std::vector<Raised>& all, const ProcessEnds& ends) {
  std::vector<Fatality> fatalities(all.size(), Fatality::kSurvived);
  for (size_t index = all.size(); index-- > 0;) {
    const Raised& raised = all[index];
    if (IsAnswerToSignal(raised)) continue;
    const auto later = std::views::iota(index + 1, std::min(all.size(), index + 1 + kMostCompared));
    const bool is_last =
        std::ranges::none_of(later, [&](size_t other) { return GoesOnTo(raised, all[other]); });
    fatalities[index] = ByItsOwnEnd(raised, is_last, ends);
    const bool was_ended =
        raised.end && EnderOf(raised.end->ending()).relation() > pb::Sender::SELF;
    for (const size_t other : later) {
      const Raised& next = all[other];
      if (fatalities[other] == Fatality::kSurvived || next.worker != raised.worker) continue;
      const bool is_above = IsAncestor(next.process, raised.process);
      // A worker may hand its exception to its parent, and go on until that ends it.
      if (is_above && is_last && Seconds(next.time - raised.time) < kLongestShutdownS &&
          Quotes(next.traceback->text(), raised)) {
        fatalities[index] = Fatality::kSure;
      } else if (fatalities[index] == Fatality::kLikely && was_ended && !is_above &&
                 next.Headline() != raised.Headline() && next.time < raised.end->time_ns() &&
                 fatalities[other] == Fatality::kSure) {
        fatalities[index] = Fatality::kSurvived;  // It was ended over its sibling's exception.
      }
    }
  }
  return fatalities;
}

bool Quotes(const std::string& text, const Raised& raised) {
  constexpr size_t kShortest = 10;
  constexpr size_t kLongest = 200;
  const std::string message = FirstLineOf(raised.First().message()).substr(0, kLongest);
  return message.size() >= kShortest && text.find(message) != std::string::npos;
}

}  // namespace rankwatch
