// Each limit of docs/how-it-works.md on what describes a run.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/plan/plan.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

// `part` for each number below `count`, which stands for its {}.
std::string Numbered(int count, std::string_view part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(part), i);
  return text;
}

class Bounds : public InputFolder {
 protected:
  static std::string WhyNot(const std::string& text) {
    WriteProgram("bin/pytest");
    Write("s.yaml", text);
    return Refusal([] { PlanSuite("s.yaml", {}); });
  }

  static std::string WhyNotKey(const std::string& key) {
    return WhyNot("defaults: {command: pytest}\nentries:\n- " + key + "\n");
  }

  static std::string WhyNotBeside(const std::string& key) {
    return WhyNot("entries: [{command: pytest}]\n" + key + "\n");
  }
};

TEST_F(Bounds, OfAFile) {
  EXPECT_THAT(WhyNot(std::string(3 << 20, '#')), HasSubstr("limit of 2 MiB"));
  EXPECT_THAT(Refusal([] { PlanSuite("/dev/zero", {}); }), HasSubstr("limit of 2 MiB"));
}

TEST_F(Bounds, OfNesting) {
  const auto nested = [](size_t depth, const char* inner) {
    return std::string(depth, '[') + inner + std::string(depth, ']');
  };
  EXPECT_EQ(WhyNotBeside("x-a: " + nested(31, "a")), "accepted");
  EXPECT_THAT(WhyNot(std::string(100'000, '[')), HasSubstr("limit of 32 levels"));
  EXPECT_EQ(WhyNotBeside("x-a: &a " + nested(20, "a") + "\nx-b: " + nested(20, "*a")),
            "s.yaml:3: nested deeper than the limit of 32 levels");
}

TEST_F(Bounds, OfAliases) {
  EXPECT_THAT(WhyNot("entries: &a [*a]"), HasSubstr("inside its own anchor"));
  EXPECT_THAT(WhyNot("defaults: &a {<<: *a}"), HasSubstr("inside its own anchor"));
  for (const char* level : {"x-{0}: &{0} [*{1}, *{1}, *{1}]\n",
                            "x-{0}: &{0} {{a: {{<<: *{1}}}, b: *{1}, c: *{1}}}\n"}) {
    std::string bomb = "x-0: &0 {a: b}\n";
    for (int i = 1; i < 30; ++i) bomb += fmt::format(fmt::runtime(level), i, i - 1);
    EXPECT_THAT(WhyNot(bomb), HasSubstr("aliases expand to more than the limit of 64 MiB"));
  }
}

TEST_F(Bounds, OfEntries) {
  const std::string entries = "entries:\n" + Numbered(10'000, "- command: pytest {}\n");
  EXPECT_EQ(WhyNot(entries), "accepted");
  EXPECT_THAT(WhyNot(entries + "- command: pytest"), HasSubstr("limit of 10000 entries"));
  EXPECT_THAT(WhyNot(entries + "defaults: {env: {A: " + std::string(100'000, 'a') + "}}"),
              HasSubstr("the entries pass the limit of 64 MiB"));
}

TEST_F(Bounds, OfTexts) {
  EXPECT_EQ(WhyNotKey("name: " + std::string(8192, 'a')), "accepted");
  EXPECT_EQ(WhyNotKey("name: " + std::string(8193, 'a')),
            "s.yaml:3: 'name' is longer than the limit of 8192 bytes");
  EXPECT_EQ(WhyNotKey("command: pytest " + std::string(131'071, 'a')), "accepted");
  for (const char* key : {"command: pytest aa", "env:\n    A: "})
    EXPECT_THAT(WhyNotKey(key + std::string(131'070, 'a')), HasSubstr("limit of 131071 bytes"));
}

TEST_F(Bounds, OfLists) {
  EXPECT_THAT(WhyNotKey("overrides: [" + Numbered(10'001, "a{},") + "]"),
              HasSubstr("limit of 10000 items"));
  EXPECT_THAT(WhyNotKey("drop_env: [" + Numbered(1001, "A{},") + "]"),
              HasSubstr("limit of 1000 items"));
  EXPECT_THAT(WhyNotKey("requires: {devices: [" + Numbered(65, "/{},") + "]}"),
              HasSubstr("limit of 64 items"));
  EXPECT_THAT(WhyNotBeside("waives: [" + Numbered(65, "{},") + "]"),
              HasSubstr("limit of 64 items"));
}

TEST_F(Bounds, OfCounts) {
  for (const auto& [key, most] :
       {std::pair("ranks", 4096), {"jobs", 1024}, {"gpus", 1024}, {"retries", 100}}) {
    EXPECT_EQ(WhyNotKey(fmt::format("{}: {}", key, most)), "accepted");
    EXPECT_THAT(WhyNotKey(fmt::format("{}: {}", key, most + 1)),
                HasSubstr(fmt::format("to {}, not", most)));
  }
}

TEST_F(Bounds, OfWaivers) {
  Write("w", Numbered(2000, "t{} SKIP\n"));
  EXPECT_EQ(WhyNotBeside("waives: [" + Numbered(51, "w,") + "]"),
            "w:1: the run has more than the limit of 100000 waivers");
}

TEST_F(Bounds, OfLogPatterns) {
  Write("p", "patterns:\n" + Numbered(257, "- {{name: p{}, regex: a}}\n"));
  EXPECT_THAT(WhyNotBeside("log_patterns: p"), HasSubstr("limit of 256 patterns"));
  Write("p", "patterns: [{name: p, regex: '" + Numbered(20, "[ab]{{1000}}{}") + "'}]");
  EXPECT_THAT(WhyNotBeside("log_patterns: p"), HasSubstr("limit of 10000 instructions"));
}

}  // namespace
}  // namespace rankwatch
