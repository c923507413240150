#include "runner/verdict/results/infrastructure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>

#include "proto/causes.h"
#include "proto/results.h"
#include "runner/framework/framework.h"
#include "runner/text/utf8.h"
#include "runner/verdict/gpu/gpu_faults.h"

namespace rankwatch {

namespace {

// The line of `text` in which `regex` first matches. Empty if it does not.
std::string LineMatching(const std::string& regex, const std::string& text) {
  constexpr size_t kLongest = 200;
  thread_local std::map<std::string, std::unique_ptr<RE2>> compiled;
  std::unique_ptr<RE2>& pattern = compiled[regex];
  if (!pattern) pattern = std::make_unique<RE2>("(?m)" + regex, RE2::Quiet);
  re2::StringPiece match;
  if (!pattern->Match(text, 0, text.size(), RE2::UNANCHORED, &match, 1)) return "";
  const size_t at = match.data() - text.data();
  const size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  const std::string line = text.substr(start, text.find('\n', at) - start);
  return TextHead(at - start > kLongest / 2 ? line.substr(at - start) : line, kLongest);
}

bool IsAssertion(const std::string& message) {
  static const LazyRE2 kStart = {"^(E +)?(assert |AssertionError|Failed: )"};
  return RE2::PartialMatch(message, *kStart);
}

// Clients log the error that they are about to get over, and say so on that line or the next.
std::string WithoutRetriedErrors(std::string output) {
  static const LazyRE2 kRetried = {
      R"((?im)^(.*\n\W*)?retrying\b.*$|^.*\b(retrying|will retry|trying again)\b.*$)"};
  RE2::GlobalReplace(&output, *kRetried, "");
  return output;
}

// `last_words` are what the failure gave as its reason. A full disk that a program got over is
// none.
std::string InfrastructureIn(const pb::Plan& plan, const pb::Entry& entry,
                             const std::string& last_words, const std::string& all_words) {
  const std::string full = LineMatching("No space left on device|Disk quota exceeded", last_words);
  if (!full.empty() && !IsAssertion(full)) return "a full disk: " + full;
  std::vector<std::string> patterns(entry.infrastructure().begin(), entry.infrastructure().end());
  for (const pb::LogPattern& pattern : plan.log_patterns()) {
    if (pattern.kind() == pb::LogPattern::INFRASTRUCTURE) patterns.push_back(pattern.regex());
  }
  for (const std::string& pattern : patterns) {
    if (std::string line = LineMatching(pattern, last_words + "\n" + all_words); !line.empty())
      return "a line that matches a pattern: " + line;
  }
  return "";
}

std::string LastFewLines(const std::string& text) {
  constexpr int kLines = 3;
  size_t start = text.find_last_not_of('\n');
  for (int line = 0; line < kLines && start != std::string::npos && start > 0; ++line)
    start = text.rfind('\n', start - 1);
  return start == std::string::npos ? text : text.substr(start);
}

// A traceback quotes the test's code, which may well hold the words of an error that it handles.
std::string WithoutQuotedCode(std::string details) {
  static const LazyRE2 kCode = {R"((?m)^([ >]|\w+ = ).*$)"};
  RE2::GlobalReplace(&details, *kCode, "");
  return details;
}

std::string InfrastructureOfFinding(const pb::Plan& plan, const pb::Entry& entry,
                                    const GangRecord& gang, const pb::Finding& finding) {
  const std::string evidence = fmt::to_string(fmt::join(finding.evidence(), "\n"));
  for (const BrokenGpu& gpu :
       finding.cause() == pb::Cause::gpu_fault ? BrokenGpusOf(gang) : std::vector<BrokenGpu>()) {
    if (evidence.find(gpu.uuid) != std::string::npos &&
        evidence.find(gpu.reason) != std::string::npos)
      return fmt::format("a broken GPU: {} on {} had {}", gpu.index, gpu.host, gpu.reason);
  }
  // A fault has its own cause, whatever was printed before it.
  const CauseInfo& info = InfoOf(finding.cause());
  if (info.provoked_by_peers == CauseInfo::Provoked::kNever ||
      info.kind == CauseInfo::Kind::kLeak || finding.cause() == pb::Cause::segfault)
    return "";
  const std::string output = WithoutRetriedErrors(finding.last_output());
  // What came before a hang or an abort may have nothing to do with it.
  const bool is_sudden = finding.cause() == pb::Cause::hang || finding.cause() == pb::Cause::abort;
  return InfrastructureIn(plan, entry, finding.summary() + "\n" + LastFewLines(output),
                          evidence + "\n" + (is_sudden ? "" : WithoutQuotedCode(output)));
}

// An assertion is judged by the values that it shows, less the words that the test itself expects.
std::string InfrastructureOfAssertion(const pb::Plan& plan, const pb::Entry& entry,
                                      const pb::TestFailed& failure) {
  const std::string code = fmt::to_string(fmt::join(failure.source_lines(), "\n"));
  return InfrastructureIn(plan, entry, "", code).empty()
             ? InfrastructureIn(plan, entry, "", failure.message())
             : "";
}

std::string InfrastructureOfFailure(const pb::Plan& plan, const pb::Entry& entry,
                                    const GangRecord& gang, const pb::TestResult& test) {
  const TestRecord* record = gang.Test(test.id());
  const pb::Event* first = record ? record->FirstFailure() : nullptr;
  const pb::TestFailed& failure = first ? first->test_failed() : pb::TestFailed::default_instance();
  // One subtest that finds a fault of the code's is enough to keep the test red.
  for (const pb::Event& event :
       record && record->started ? gang.EvidenceOf(test.id()) : Evidence::Events()) {
    const pb::TestFailed& one = event.test_failed();
    if (one.tests_size() != 1 || one.tests(0) != test.id() || !IsAssertion(one.message())) continue;
    if (InfrastructureOfAssertion(plan, entry, one).empty()) return "";
  }
  std::string reason = test.message();
  for (const pb::PythonException& cause : failure.causes()) reason += "\n" + cause.message();
  const bool is_python = first && FrameworkOf(entry).is_python;
  if (!is_python) reason += "\n" + LastFewLines(test.details());
  return InfrastructureIn(
      plan, entry, reason,
      fmt::format("{}\n{}\n{}", is_python ? WithoutQuotedCode(test.details()) : test.details(),
                  WithoutRetriedErrors(test.output()), fmt::join(test.evidence(), "\n")));
}

}  // namespace

void MarkInfrastructure(const pb::Plan& plan, const pb::Entry& entry, const GangRecord& gang,
                        std::vector<Judgement>& judgements) {
  for (Judgement& judgement : judgements) {
    pb::Finding& finding = judgement.finding;
    finding.set_infrastructure_reason(InfrastructureOfFinding(plan, entry, gang, finding));
    finding.set_infrastructure(!finding.infrastructure_reason().empty());
  }
}

void MarkInfrastructure(const pb::Plan& plan, const pb::Entry& entry, const GangRecord& gang,
                        const std::vector<Judgement>& judgements, pb::TestResult& test) {
  if (!HasFailed(test) || gang.excused.contains(test.id())) return;
  const auto cause = std::ranges::find_if(judgements, [&](const Judgement& one) {
    return (one.test == test.id() && one.outcome != pb::Outcome::not_run) ||
           one.later_failures.contains(test.id());
  });
  std::string reason = cause == judgements.end() ? "" : cause->finding.infrastructure_reason();
  // Peers that are stuck behind a failure say nothing of why it came.
  if (cause == judgements.end() ||
      (reason.empty() && cause->finding.cause() == pb::Cause::rank_failed))
    reason = InfrastructureOfFailure(plan, entry, gang, test);
  if (reason.empty()) return;
  test.set_infrastructure(true);
  test.set_infrastructure_reason(reason);
}

bool RetriesLostNodes(const pb::Entry& entry) {
  return entry.retries() > 0 && std::ranges::any_of(entry.retry_on(), [](const std::string& name) {
           return name == kInfrastructure || name == pb::Cause::Value_Name(pb::Cause::lost_agent);
         });
}

}  // namespace rankwatch
