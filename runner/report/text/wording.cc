#include "runner/report/text/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "proto/causes.h"
#include "runner/text/phrases.h"

namespace rankwatch {

Heading HeadingOf(const pb::TestResult& test) {
  switch (test.outcome()) {
    case pb::Outcome::passed:
      return {"PASSED", Tone::kGood};
    case pb::Outcome::failed:
      return {"FAILED", Tone::kBad};
    case pb::Outcome::skipped:
      return {"SKIPPED", Tone::kWarning};
    case pb::Outcome::crashed:
      return {"CRASHED", Tone::kBad};
    case pb::Outcome::timed_out:
      return {"TIMED OUT", Tone::kBad};
    case pb::Outcome::flaky:
      return {"FLAKY", Tone::kWarning};
    case pb::Outcome::waived:
      return {"WAIVED", Tone::kWarning};
    default:
      return {test.running() ? "RUNNING" : "NOT RUN", Tone::kWarning};
  }
}

Heading HeadingOf(const pb::Finding& finding) {
  if (finding.severity() == pb::Severity::warning) {
    return {finding.has_waiver() ? "WAIVED" : "WARNING", Tone::kWarning};
  }
  return {InfoOf(finding.cause()).heading, Tone::kBad};
}

std::string OutcomePhrase(pb::Outcome::Value outcome) {
  std::string phrase = pb::Outcome::Value_Name(outcome);
  std::ranges::replace(phrase, '_', ' ');
  return phrase;
}

std::string WaiverPlace(const pb::Waiver& waiver) {
  return fmt::format("{}:{}", waiver.file(), waiver.line());
}

std::string WaiverPhrase(const pb::Waiver& waiver) {
  const std::string place = WaiverPlace(waiver);
  return waiver.reason().empty() ? place : fmt::format("{} ({})", place, waiver.reason());
}

std::string GistOf(const pb::TestResult& test) {
  if (test.outcome() == pb::Outcome::flaky && !test.attempts().empty()) {
    const pb::Attempt& first = test.attempts(0);
    return fmt::format("{}passed on retry {}; at first it {}{}{}",
                       InfrastructureMark(test.infrastructure()), test.attempts_size(),
                       OutcomePhrase(first.outcome()), first.message().empty() ? "" : ": ",
                       first.message());
  }
  if (!test.has_waiver())
    return InfrastructureMark(!test.infrastructure_reason().empty()) +
           (test.follows().empty() ? "" : "follows " + test.follows() + ": ") + test.message();
  const std::string waiver = WaiverPhrase(test.waiver());
  if (test.outcome() == pb::Outcome::waived) {
    if (test.unwaived_outcome() == pb::Outcome::not_run) return "waived by " + waiver;
    return fmt::format("{}, waived by {}", OutcomePhrase(test.unwaived_outcome()), waiver);
  }
  const bool needless =
      test.outcome() == pb::Outcome::passed && test.waiver().kind() != pb::Waiver::signature;
  return needless ? "although waived by " + waiver : test.message();
}

std::string EntryPhrase(const std::string& entry) {
  return entry.empty() ? "the run" : "entry " + entry;
}

std::string SubjectOf(const pb::Finding& finding) {
  if (!finding.test().empty()) return finding.test();
  if (!finding.outer_tests().empty()) return *finding.outer_tests().rbegin();
  return EntryPhrase(finding.entry());
}

std::string_view PhasePhrase(pb::Phase::Value phase) {
  switch (phase) {
    case pb::Phase::startup:
      return "during start-up";
    case pb::Phase::collection:
      return "during collection";
    case pb::Phase::setup:
      return "in setup";
    case pb::Phase::call:
      return "in the test's body";
    case pb::Phase::teardown:
      return "in teardown";
    case pb::Phase::between_tests:
      return "between tests";
    case pb::Phase::after_session:
      return "after the last test";
    default:
      return "";
  }
}

std::string OffsetPhrase(std::int64_t time_ns, std::int64_t moment_ns) {
  if (time_ns == 0 || moment_ns == 0) return "";
  const double seconds = (static_cast<double>(moment_ns) - static_cast<double>(time_ns)) / 1e9;
  return SecondsPhrase(std::abs(seconds)) + (seconds < 0 ? " later" : " earlier");
}

std::string FactAnswer(const pb::Fact& fact) {
  const bool has_value = fact.presence() == pb::Presence::present && !fact.value().empty();
  return has_value ? fact.value() : pb::Presence::Value_Name(fact.presence());
}

std::string Joined(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string InfrastructureMark(bool is_infrastructure) {
  return is_infrastructure ? "[infrastructure] " : "";
}

std::string LabelsPhrase(const google::protobuf::Map<std::string, std::string>& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(fmt::format("{}={}", key, value));
  std::ranges::sort(pairs);
  return Joined(pairs, ", ");
}

}  // namespace rankwatch
