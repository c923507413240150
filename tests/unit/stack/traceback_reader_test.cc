#include "runner/stack/traceback_reader.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <ranges>
#include <sstream>

#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kLoadError = R"(Traceback (most recent call last):
  File "w.py", line 9, in main
    load()
  File "w.py", line 4, in load
    raise ValueError("bad shard")
ValueError: bad shard
)";

std::vector<std::string> Prefixed(const std::string& prefix, const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(prefix + line + "\n");
  return lines;
}

std::string Interleaved(const std::vector<std::string>& one,
                        const std::vector<std::string>& other) {
  std::string text;
  for (size_t index = 0; index < std::max(one.size(), other.size()); ++index)
    text += (index < one.size() ? one[index] : "") + (index < other.size() ? other[index] : "");
  return text;
}

// "PID TYPE: MESSAGE < FUNCTION < …" for each, which must not depend on how the text is cut.
std::vector<std::string> Tracebacks(const std::string& text) {
  const auto plan = FromText<pb::Plan>(
      R"(log_patterns { kind: PREFIX regex: '\\((?P<name>\\w+) pid=(?P<pid>\\d+)\\) ' })");
  const LogPrefixes prefixes(plan.log_patterns());
  const auto read = [&](const std::vector<std::string>& pieces) {
    TracebackReader reader(prefixes);
    std::map<int, std::string> told;
    for (const std::string& piece : pieces) {
      for (const auto& [traceback, prefix] : reader.Read(piece)) {
        std::string& line = told[traceback.number()] =
            fmt::format("{} {}", prefix.pid, ExceptionText(FirstException(traceback)));
        for (const pb::Frame& frame : FirstException(traceback).stack())
          line += " < " + frame.function();
        if (traceback.quoted()) line += fmt::format(", quoted of rank {}", traceback.rank());
      }
    }
    return std::vector(std::views::values(told).begin(), std::views::values(told).end());
  };
  EXPECT_EQ(read({text}), read(Prefixed("", text)));
  return read({text});
}

TEST(TracebackReader, SortsInterleavedLinesByPrefix) {
  std::string other = kLoadError;
  other.replace(other.rfind("Value"), 5, "Key");
  EXPECT_THAT(
      Tracebacks(
          Interleaved(Prefixed("\x1b[1;36m(W pid=7)\x1b[0;0m ERROR 12:00:01 [e.py:1] ", kLoadError),
                      Prefixed("(W pid=8) ", other))),
      ElementsAre("7 ValueError: bad shard < load < main", "8 KeyError: bad shard < load < main"));
}

TEST(TracebackReader, NeedsNoPatternForALead) {
  EXPECT_THAT(
      Tracebacks(Interleaved(Prefixed("web-1 | ", kLoadError), Prefixed("web-2 | ", kLoadError))),
      ElementsAre("0 ValueError: bad shard < load < main",
                  "0 ValueError: bad shard < load < main"));
}

TEST(TracebackReader, FollowsARecordWhoseFirstLineAloneHasAPrefix) {
  EXPECT_THAT(
      Tracebacks(std::string("(S pid=5) It hit an exception: ") + kLoadError + "GET /health 503\n"),
      ElementsAre("5 ValueError: bad shard < load < main"));
}

TEST(TracebackReader, PassesOverLinesOfOthers) {
  EXPECT_THAT(Tracebacks(Interleaved(Prefixed("", kLoadError),
                                     {"INFO: started\n", "Ready\n", "Loading: 5%\n", "done\n"})),
              ElementsAre("0 ValueError: bad shard < load < main"));
  EXPECT_THAT(Tracebacks("Traceback (most recent call last):\nValueError: with no frame\n"),
              IsEmpty());
}

TEST(TracebackReader, GivesAStackOfUnprefixedWritersOnlyIfTheyAgree) {
  EXPECT_THAT(Tracebacks(Interleaved(Prefixed("", kLoadError), Prefixed("", kLoadError))),
              ElementsAre("0 ValueError: bad shard < load < main"));
  std::string other = kLoadError;
  other.replace(other.find("4, in load"), 10, "6, in save");
  EXPECT_THAT(Tracebacks(Interleaved(Prefixed("", kLoadError), Prefixed("", other))),
              ElementsAre("0 ValueError: bad shard"));
}

TEST(TracebackReader, TakesTheFirstOfAChainUnlessItOnlySteered) {
  const std::string handling =
      "\nDuring handling of the above exception, another exception occurred:\n\n";
  const std::string lookup =
      "Traceback (most recent call last):\n  File \"w.py\", line 2, in get\nKeyError: 'a'\n";
  EXPECT_THAT(Tracebacks(kLoadError + handling + lookup),
              ElementsAre("0 ValueError: bad shard < load < main"));
  EXPECT_THAT(Tracebacks(lookup + handling + kLoadError),
              ElementsAre("0 ValueError: bad shard < load < main"));
  EXPECT_THAT(
      Tracebacks(lookup +
                 "\nThe above exception was the direct cause of the following exception:\n\n" +
                 kLoadError),
      ElementsAre("0 KeyError: 'a' < get"));
}

TEST(TracebackReader, TakesTheFirstMemberOfAGroup) {
  EXPECT_THAT(Tracebacks(R"(  + Exception Group Traceback (most recent call last):
  |   File "s.py", line 9, in <module>
  |     asyncio.run(main())
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "s.py", line 3, in step
    |     raise OSError("gone")
    | OSError: gone
    +------------------------------------
)"),
              ElementsAre("0 OSError: gone < step"));
}

TEST(TracebackReader, KnowsTheRankOfAQuotedOne) {
  EXPECT_THAT(
      Tracebacks(std::string("-- Process 3 terminated with the following error:\n") + kLoadError),
      ElementsAre("0 ValueError: bad shard < load < main, quoted of rank 3"));
}

}  // namespace
}  // namespace rankwatch
