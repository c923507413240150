#include "runner/witness/sessions/gtest_lines.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "runner/text/first_line.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/marked_cut.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestGtestMessage = 1000;
constexpr std::string_view kFailureHeading = ": Failure\n";

// The first failure's text, or a skip's reason: the paragraph that follows `heading`.
std::string MessageAfter(std::string_view text, std::string_view heading) {
  if (const size_t at = text.find(heading); at != std::string_view::npos)
    text.remove_prefix(at + heading.size());
  return MarkedHead(text.substr(0, std::min(text.find("\n\n"), text.find_last_not_of('\n') + 1)),
                    kLongestGtestMessage);
}

// Without colours, and without the control characters that a listing leaves out of a name.
std::string PlainGtestLine(std::string_view line) {
  static const LazyRE2 kColour = {R"(\x1b\[[0-9;]*m)"};
  std::string plain = ValidText(line);
  if (plain.find('\x1b') != std::string::npos) RE2::GlobalReplace(&plain, *kColour, "");
  std::erase_if(plain,
                [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; });
  return plain;
}

}  // namespace

GtestLines::GtestLines(const pb::WorkerSpec& spec, TrackedProcess& process, SessionLog& log)
    : process_(process), log_(log) {
  // What a listing leaves of a colour in a name.
  static const LazyRE2 kRestOfColour = {R"(\[[0-9;]*m)"};
  for (const std::string& id : spec.known_tests()) {
    std::string name = tests_[id] = id;
    if (name.find('[') != std::string::npos && RE2::GlobalReplace(&name, *kRestOfColour, ""))
      tests_.emplace(name, id);
    first_of_suite_.try_emplace(id.substr(0, id.find('.')), id);
  }
}

bool GtestLines::Read(std::string_view line) {
  if (!begun_name_.empty()) return ReadName(std::exchange(begun_name_, "") + PlainGtestLine(line));
  const bool has_tag = line.find("] ") != std::string_view::npos;
  if (!session_ || !session_->in_test || awaits_run_line_)
    return has_tag && ReadBetweenTests(PlainGtestLine(line));
  if (has_tag) {
    ReadInTest(line);
  } else {
    Keep(line);
  }
  return false;
}

bool GtestLines::ReadBetweenTests(const std::string& line) {
  static const LazyRE2 kOpening = {R"(\[==========\] Running \d+ test)"};
  static const LazyRE2 kClosing = {R"(\[==========\] \d+ tests? from \d+ test \w+ ran\.)"};
  static const LazyRE2 kSuite = {R"(\[----------\] \d+ tests? from (.+?)(?:, where .*)?\n)"};
  constexpr std::string_view kRun = "[ RUN      ] ";
  std::string suite;
  if (!session_ || session_->finished) {
    if (!RE2::PartialMatch(line, *kOpening)) return false;
    const auto& open = process_.sessions;
    awaits_run_line_ = !open.empty() && open.back()->kind == Session::Kind::kCommand;
    session_ = awaits_run_line_ ? open.back() : log_.Open(process_, Session::Kind::kRunningOn);
    session_->kind = Session::Kind::kRunningOn;
  } else if (const size_t run = line.find(kRun); run != std::string::npos) {
    return ReadName(line.substr(run + kRun.size()));
  } else if (RE2::PartialMatch(line, *kSuite, &suite) && first_of_suite_.contains(suite)) {
    // SetUpTestSuite comes next, and like a pytest fixture it belongs to the first test.
    if (!awaits_run_line_) log_.Prepare(*session_, first_of_suite_.at(suite), pb::Phase::setup);
  } else if (RE2::PartialMatch(line, *kClosing)) {
    log_.Close(process_, *session_);
  }
  return false;
}

bool GtestLines::ReadName(std::string name) {
  auto test = tests_.find(name.substr(0, name.size() - (name.ends_with('\n') ? 1 : 0)));
  if (test == tests_.end()) {
    const auto longer = tests_.lower_bound(name);
    if (name.ends_with('\n') && longer != tests_.end() && longer->first.starts_with(name)) {
      begun_name_ = std::move(name);
      return false;
    }
    // A terminal, or another thread, may have added to the line.
    test = tests_.find(name.substr(0, name.find_first_of(" \t\r\n")));
    if (test == tests_.end()) return false;
  }
  printed_name_ = FirstLineOf(test->first);
  text_.ForgetTail();
  first_failure_.clear();
  if (!std::exchange(awaits_run_line_, false)) log_.Start(*session_, test->second, pb::Phase::call);
  return true;
}

void GtestLines::ReadInTest(std::string_view line) {
  static const LazyRE2 kTag = {R"((\[ +(OK|FAILED|SKIPPED) +\] ))"};
  static const LazyRE2 kAfterName = {R"((?:, where .*?)?(?: \((\d+) ms\))?\s*)"};
  const auto milliseconds = [](std::string_view digits) -> std::optional<std::uint64_t> {
    std::uint64_t number = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return read.ec == std::errc() ? std::optional(number) : std::nullopt;
  };
  // The usual line costs the regexes more than a trivial test takes.
  const std::string passed = "[       OK ] " + printed_name_ + " (";
  if (line.starts_with(passed) && line.ends_with(" ms)\n"))
    return Finish(pb::TestFinished::PASSED, milliseconds(line.substr(passed.size())));
  const std::string plain = PlainGtestLine(line);
  re2::StringPiece rest(plain);
  re2::StringPiece tag;
  std::string word;
  while (RE2::FindAndConsume(&rest, *kTag, &tag, &word)) {
    std::string digits;
    if (!std::string_view(rest.data(), rest.size()).starts_with(printed_name_) ||
        !RE2::FullMatch(rest.substr(printed_name_.size()), *kAfterName, &digits)) {
      continue;
    }
    Keep(std::string_view(plain.data(), tag.data()));
    return Finish(word == "OK"       ? pb::TestFinished::PASSED
                  : word == "FAILED" ? pb::TestFinished::FAILED
                                     : pb::TestFinished::SKIPPED,
                  milliseconds(digits));
  }
  Keep(line);
}

// The first failure is kept apart, since any amount of output may follow it.
void GtestLines::Keep(std::string_view text) {
  constexpr size_t kEnough = 2 * kLongestGtestMessage;
  text_.Append(text);
  if (!first_failure_.empty()) {
    first_failure_ += text.substr(0, kEnough - first_failure_.size());
  } else if (text.ends_with(kFailureHeading)) {
    first_failure_ = kFailureHeading;
  }
}

void GtestLines::Finish(pb::TestFinished::Result result,
                        std::optional<std::uint64_t> milliseconds) {
  pb::TestFinished finished;
  finished.add_tests(session_->test);
  finished.set_result(result);
  finished.set_duration_s(milliseconds ? static_cast<double>(*milliseconds) / 1000
                                       : ToSeconds(MonotonicNow() - session_->test_started));
  if (result == pb::TestFinished::SKIPPED)
    finished.set_skip_reason(
        MessageAfter(MarkedTail(text_.Tail(), LineBuffer::kKept), "Skipped\n"));
  if (result == pb::TestFinished::FAILED) {
    pb::TestFailed failure;
    failure.add_tests(session_->test);
    failure.set_details(MarkedTail(text_.Tail(), LineBuffer::kKept));
    failure.set_message(
        MessageAfter(first_failure_.empty() ? failure.details() : first_failure_, kFailureHeading));
    failure.set_phase(pb::Phase::call);
    log_.Fail(*session_, std::move(failure));
  }
  log_.Finish(*session_, std::move(finished));
}

}  // namespace rankwatch
