#include "runner/witness/progress/progress_watch.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "proto/standstill.h"
#include "runner/os/proc.h"
#include "runner/text/phrases.h"

namespace rankwatch {

namespace {}  // namespace

std::optional<pb::Standstill> ProgressWatch::Tick() {
  const Nanos now = parts_.log.Now();
  if (std::exchange(session_steps_, parts_.log.Steps()) != parts_.log.Steps()) {
    last_progress_ = last_plain_progress_ = now;
    has_death_ = false;
    lines_.Forget();
  }
  const double span_s = SpanToJudgeS();
  double shortest_s = kLongStandstillS;
  if (span_s > 0) shortest_s = span_s;
  if (const auto limit = parts_.log.NearestLimit())
    shortest_s = std::min(shortest_s, limit->limit_s / 3);
  constexpr double kLeastPeriodS = 0.15;
  const bool is_due =
      ToSeconds(now - last_sample_) >= std::clamp(shortest_s / 10, kLeastPeriodS, 1.0);
  // A stall is never told on an old sample.
  const double stall_s = parts_.spec.entry().stall_timeout_s();
  const bool is_decisive = told_s_ < stall_s && QuietS() >= stall_s;
  if ((is_due || is_decisive) && now > last_sample_) Sample(span_s);
  return TakeNews();
}

void ProgressWatch::NoteExec(TrackedProcess& process) {
  static const LazyRE2 kPoll = {
      R"((?s)(\S*/)?((ba|da)?sh -c \s*(\S*/)?)?(curl|wget|nc|ncat|ping|ss|netstat|lsof|ps|pgrep|pidof|)"
      R"(grep|date|test|ls|cat|tail|stat|nvidia-smi|squeue|sacct)( .*)?)"};
  static const LazyRE2 kShell = {"(ba|da|z)?sh"};
  // One such process is progress enough until the next sample.
  if (has_new_program_) return;
  const std::string command = fmt::to_string(fmt::join(ReadWords(process.pid, "cmdline"), " "));
  const bool is_nap =
      command.starts_with("sleep ") && process.parent &&
      RE2::FullMatch(std::string(BaseName(ReadLink(process.parent->pid, "exe"))), *kShell);
  has_new_program_ = !is_nap && !RE2::FullMatch(command, *kPoll);
  if (!has_new_program_ && !std::exchange(process.polls, true)) ++polls_;
}

double ProgressWatch::SpanToJudgeS() const {
  double span_s = parts_.spec.entry().stall_timeout_s();
  const auto consider = [&](double other_s) {
    span_s = span_s > 0 ? std::min(span_s, other_s) : other_s;
  };
  if (has_death_) consider(kLongStandstillS);
  if (const auto limit = parts_.log.NearestLimit()) {
    const double last_stretch_s = LastStretchS(limit->limit_s);
    if (limit->left_s < 2.5 * last_stretch_s) consider(last_stretch_s);
  }
  return span_s;
}

void ProgressWatch::Sample(double span_s) {
  const Nanos now = parts_.log.Now();
  const std::vector<ProcessRef> processes = parts_.tree.All();
  const Activity::Reading reading =
      activity_.Read(processes, parts_.tail, ToSeconds(now - std::exchange(last_sample_, now)));
  std::erase_if(suspicions_, [&](const auto& one) { return !parts_.tree.Find(one.first->pid); });
  if (HasPlainProgress(reading)) {
    last_progress_ = last_plain_progress_ = now;
    suspicions_.clear();
    probe_.Forget();
    return;
  }
  const double pause_s = (span_s > 0 ? span_s : kLongStandstillS) / 4;
  const bool probes = span_s > 0 && ToSeconds(now - last_plain_progress_) >= pause_s;
  if (std::ranges::any_of(reading.busy,
                          [&](const ProcessRef& one) { return !probes || Computes(one, span_s); }))
    last_progress_ = now;
  if (QuietS() < pause_s || ToSeconds(now - last_traffic_) < pause_s) return;
  if (traffic_.HasFlowed(processes, ToSeconds(now - std::exchange(last_traffic_, now))))
    last_progress_ = last_plain_progress_ = now;
}

bool ProgressWatch::HasPlainProgress(const Activity::Reading& reading) {
  std::uint64_t steps = 0;
  for (const auto& source : parts_.sources) steps += source->Steps();
  const bool has_stepped = std::exchange(source_steps_, steps) != steps;
  // A poll counts as any other birth until it executes its program.
  const std::uint64_t births = parts_.tree.Births() - polls_;
  const bool has_births = births > other_births_;
  other_births_ = std::max(other_births_, births);
  has_new_program_ = false;
  return lines_.HasNews(parts_.tail.TakeRecent()) || has_stepped || has_births ||
         reading.moved_data || reading.children_worked;
}

bool ProgressWatch::Computes(const ProcessRef& process, double span_s) {
  constexpr int kMostDoubts = 8;
  const Nanos now = parts_.log.Now();
  Suspicion& suspicion = suspicions_[process];
  if (now < suspicion.next_look) return !suspicion.spins;
  const Nanos start = MonotonicNow();
  const SpinProbe::Result result = probe_.Examine(*process);
  const bool is_open =
      result == SpinProbe::Result::kUnsure || result == SpinProbe::Result::kNewCall;
  if (result == SpinProbe::Result::kNewCall) suspicion.spins = false;
  if (is_open && ++suspicion.doubts < kMostDoubts) return !suspicion.spins;
  suspicion = {.spins = result == SpinProbe::Result::kSpins};
  // Within these bounds, looking takes a two-hundredth of the time.
  const Nanos affordable = 200 * (MonotonicNow() - start) * std::ssize(suspicions_);
  suspicion.next_look = now + std::clamp(affordable, FromSeconds(span_s / 8),
                                         FromSeconds(span_s / (suspicion.spins ? 4 : 1)));
  return !suspicion.spins;
}

std::optional<pb::Standstill> ProgressWatch::TakeNews() {
  const double quiet_s = QuietS();
  const std::array marks = {kStandstillS, kLongStandstillS, parts_.spec.entry().stall_timeout_s()};
  const bool is_over = quiet_s < told_s_;
  const auto is_passed = [&](double mark_s) { return told_s_ < mark_s && mark_s <= quiet_s; };
  if (!is_over && std::ranges::none_of(marks, is_passed)) return std::nullopt;
  told_s_ = is_over ? 0 : quiet_s;
  pb::Standstill standstill;
  standstill.set_quiet_s(told_s_);
  return standstill;
}

}  // namespace rankwatch
