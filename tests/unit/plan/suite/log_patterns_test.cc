#include "runner/plan/suite/log_patterns.h"

#include <gtest/gtest.h>
#include <re2/re2.h>

#include "runner/plan/plan.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

// The groups of every default pattern that matches, as "name=text ".
std::string Groups(const std::string& line) {
  pb::Plan plan;
  AddDefaultLogPatterns(plan);
  std::string groups;
  for (const pb::LogPattern& pattern : plan.log_patterns()) {
    if (pattern.kind() != pb::LogPattern::KV_CACHE) continue;
    const RE2 regex(pattern.regex());
    std::vector<re2::StringPiece> parts(regex.NumberOfCapturingGroups() + 1);
    const auto count = static_cast<int>(parts.size());
    if (!regex.Match(line, 0, line.size(), RE2::UNANCHORED, parts.data(), count)) continue;
    for (const auto& [index, name] : regex.CapturingGroupNames()) {
      groups += name + "=" + std::string(parts[index]) + " ";
    }
  }
  return groups;
}

TEST(DefaultLogPatterns, ReadTensorRtLlm) {
  EXPECT_EQ(Groups("[TensorRT-LLM][INFO] [MemUsageChange] Allocated 166.02 GiB for max tokens in "
                   "paged KV cache (5073376)."),
            "size=166.02 unit=GiB tokens=5073376 ");
  EXPECT_EQ(Groups("[TensorRT-LLM][INFO] Number of blocks in KV cache primary pool: 4060"),
            "blocks=4060 ");
  EXPECT_EQ(Groups("[TRT-LLM] [I] KV cache manager v2 device quota set to 2.83013594802469GiB"),
            "size=2.83013594802469 unit=GiB ");
}

TEST(DefaultLogPatterns, ReadVllm) {
  EXPECT_EQ(Groups("INFO Available KV cache memory: 61.25 GiB"), "size=61.25 unit=GiB ");
  EXPECT_EQ(Groups("INFO GPU KV cache size: 4,455,808 tokens"), "tokens=4,455,808 ");
  EXPECT_EQ(Groups("INFO GPU KV cache usage: 0.3%"), "");
  EXPECT_EQ(Groups("INFO CPU KV cache size: 14,464 tokens"), "tokens=14,464 ");
  EXPECT_EQ(Groups("INFO Explicitly set (0.25/23.54) GiB for KV cache on node 0."),
            "size=0.25 unit=GiB ");
}

TEST(DefaultLogPatterns, ReadSglang) {
  for (const std::string type : {"", "dtype: torch.bfloat16, "}) {
    EXPECT_EQ(Groups("[TP0] KV Cache is allocated. " + type +
                     "#tokens: 20480, K size: 1.25 GB, V size: 1.5 GB"),
              "tokens=20480 size=1.25 unit=GB size2=1.5 unit2=GB ");
  }
}

TEST(DefaultLogPatterns, ReadSglangsPoolsWithOneBuffer) {
  for (const std::string start :
       {"KV Cache is allocated. ",
        "Post-capture KV sizing: KV cache allocated. dtype: torch.bfloat16, "})
    EXPECT_EQ(Groups(start + "#tokens: 20480, KV size: 1.25 GB"),
              "tokens=20480 size=1.25 unit=GB ");
}

using LogPatterns = InputFolder;

TEST_F(LogPatterns, OfUsersFollowTheDefaultsOnceEach) {
  Write("sub/mine.yaml", R"(patterns: [{name: mine, regex: 'pool of (?P<blocks>\d+)'}])");
  Write("sub/s.yaml", "log_patterns: [mine.yaml]\nentries: [{command: /bin/sh}]");
  const pb::Plan plan = PlanSuite("sub/s.yaml", {.log_pattern_files = {"sub/mine.yaml"}});
  pb::Plan own = plan;
  RemoveDefaultLogPatterns(own);
  ASSERT_EQ(own.log_patterns_size(), 1);
  EXPECT_EQ(plan.log_patterns().rbegin()->regex(), R"(pool of (?P<blocks>\d+))");
}

TEST_F(LogPatterns, ReplaceABuiltInOneByItsName) {
  Write("p.yaml", "patterns: [{name: vllm-cache-size, regex: x}]");
  const pb::Plan plan = PlanCommand({"/bin/sh"}, {.log_pattern_files = {"p.yaml"}});
  EXPECT_EQ(std::ranges::count(plan.log_patterns(), "vllm-cache-size", &pb::LogPattern::name), 1);
  EXPECT_EQ(std::ranges::count(plan.log_patterns(), "x", &pb::LogPattern::regex), 1);
}

TEST_F(LogPatterns, AreChecked) {
  const auto why_not = [](const std::string& name, const std::string& regex) {
    Write("p.yaml", "patterns:\n- name: " + name + "\n  regex: " + regex);
    return Refusal([] { PlanCommand({"/bin/sh"}, {.log_pattern_files = {"p.yaml"}}); });
  };
  EXPECT_EQ(why_not("a", "(x"), "p.yaml:3: not a valid RE2 regex: missing ): (x");
  EXPECT_EQ(why_not("a", "(?P<token>x)"),
            "p.yaml:3: unknown group 'token'; did you mean 'tokens'?");
  EXPECT_EQ(why_not("a", "x*"), "p.yaml:3: the regex matches even an empty line");
  EXPECT_EQ(why_not("a", "x\n- name: a\n  regex: y"),
            "p.yaml:4: another pattern is already named 'a'");
}

}  // namespace
}  // namespace rankwatch
