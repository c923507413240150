#include <gmock/gmock.h>

#include "runner/plan/plan.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

class Requires : public InputFolder {
 protected:
  // `keys` start on line 3.
  static pb::Entry EntryWith(const std::string& keys, const std::string& rest = "") {
    WriteProgram("bin/pytest");
    Write("s.yaml", "entries:\n- command: pytest\n  " + keys + "\n" + rest);
    return PlanSuite("s.yaml", {}).entries(0);
  }

  static std::string WhyNot(const std::string& keys) {
    return Refusal([&] { EntryWith(keys); });
  }
};

TEST_F(Requires, ReadsEveryKey) {
  EXPECT_EQ(
      EntryWith(R"(requires: {arch: [sm_90a, ">=SM100,<sm120"], nccl: 2.30, cuda: ">=13",
    driver: "<600", capabilities: imex, devices: [/dev//gdrdrv], gpu_memory: 1K, shm: 2K})")
          .requirements()
          .ShortDebugString(),
      R"(arch: "sm90" arch: ">=sm100,<sm120" nccl: "2.30" cuda: ">=13" driver: "<600" )"
      R"(capabilities: "imex" devices: "/dev/gdrdrv" gpu_memory_bytes: 1024 shm_bytes: 2048)");
}

TEST_F(Requires, AnEntrysOwnReplacesTheDefault) {
  const std::string defaults = "defaults: {requires: {arch: sm100}, retries: 2, isolate: true}";
  const pb::Entry plain = EntryWith("", defaults);
  EXPECT_EQ(plain.requirements().arch_size(), 1);
  EXPECT_EQ(plain.retries(), 2);
  EXPECT_TRUE(plain.isolate());
  const pb::Entry own = EntryWith("requires: {}\n  retries: 0\n  isolate: false", defaults);
  EXPECT_EQ(own.requirements().arch_size(), 0);
  EXPECT_EQ(own.retries(), 0);
  EXPECT_FALSE(own.isolate());
}

TEST_F(Requires, AnOverrideWithoutTimeoutLeavesTheLimitAlone) {
  const pb::Entry entry = EntryWith(
      "overrides: [{match: a, requires: {shm: 1}}, {match: b, timeout: 1, requires: {shm: 2}}]");
  ASSERT_EQ(entry.overrides_size(), 1);
  EXPECT_EQ(entry.overrides(0).match(), "b");
  EXPECT_EQ(entry.test_requirements_size(), 2);
}

TEST_F(Requires, RefusesMistakesWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"requires: {devises: /a}", "3: unknown key 'devises'; did you mean 'devices'?"},
      {"requires:\n    capabilities:\n    - imex\n    - nccl-gin",
       "6: unknown capability 'nccl-gin'; did you mean 'nccl_gin'?"},
      {"requires: {capabilities: gdrcopy}",
       "3: unknown capability 'gdrcopy'; did you mean devices"},
      {"requires: {nccl: '=>2.29'}", "3: '=>2.29' is not a bound on a version"},
      {"requires: {cuda: 12,<14}", "3: inside braces a comma ends a value"},
      {"requires: {arch: B200}", "3: 'B200' is not an architecture"},
      {"requires: {arch: 100}", "3: '100' is not an architecture"},
      {"requires: {arch: 'sm90,sm100'}", "3: no GPU is all of 'sm90,sm100'"},
      {"requires: {devices: gdrdrv}", "3: 'gdrdrv' is not a device"},
      {"requires: [nccl_gin]", "3: expected keys with values for 'requires'"},
      {"retries: 101", "3: retries must be a whole number from 0 to 100"},
      {"isolate: maybe", "3: isolate must be true or false"},
  };
  for (const auto& [keys, message] : cases)
    EXPECT_THAT(WhyNot(keys), testing::StartsWith("s.yaml:" + message));
}

}  // namespace
}  // namespace rankwatch
