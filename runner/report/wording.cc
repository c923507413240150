#include "runner/report/wording.h"

#include <fmt/format.h>

#include <vector>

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
    default:
      return {test.running() ? "RUNNING" : "NOT RUN", Tone::kWarning};
  }
}

Heading HeadingOf(const pb::Finding& finding) {
  if (finding.severity() == pb::Severity::warning) return {"WARNING", Tone::kWarning};
  switch (finding.cause()) {
    case pb::Cause::hang:
      return {"TIMED OUT", Tone::kBad};
    case pb::Cause::rank_failed:
      return {"FAILED", Tone::kBad};
    case pb::Cause::launcher_kill:
    case pb::Cause::lost_agent:
      return {"INTERRUPTED", Tone::kBad};
    default:
      return {"CRASHED", Tone::kBad};
  }
}

bool IsRed(const pb::TestResult& test) { return HeadingOf(test).tone == Tone::kBad; }

std::string SubjectOf(const pb::Finding& finding) {
  if (!finding.test().empty()) return finding.test();
  if (!finding.outer_tests().empty()) return *finding.outer_tests().rbegin();
  return finding.entry().empty() ? "the run" : "entry " + finding.entry();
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

std::string ProcessPhrase(int pid, const google::protobuf::RepeatedPtrField<std::string>& command) {
  if (command.empty()) return fmt::format("pid {}", pid);
  const std::vector<std::string> words(command.begin(), command.end());
  return fmt::format("pid {} ({})", pid, CommandPhrase(words));
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Joined(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

}  // namespace rankwatch
