#include "runner/report/terminal/explain.h"

#include <gmock/gmock.h>

#include "runner/report/terminal/terminal.h"
#include "runner/text/input_error.h"
#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string Refusal(std::string_view test) {
  try {
    return ExplainTest(MixedReport(), test, {});
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(ExplainRun, IsBrief) {
  EXPECT_EQ(ExplainRun(MixedReport(), {}),
            R"(CRASHED  rank 2 on dgx-3 was killed by the kernel's OOM killer
  test       test_beam.py::test_e2e[tp4]
  cause      host_oom (SIGKILL), in the test's body; signature 9f2c41d0
  where      allocate (pool.py:88) ← start_engine (engine.py:31)

FAILED     Ring.Wraps - assert 1 == 2
1 crashed, 1 failed, 1 passed, 1 skipped in 12 s; 1 finding
)");
}

TEST(ExplainTest, TakesASignatureToo) {
  EXPECT_EQ(ExplainTest(MixedReport(), "9f2c41d0", {}), ExplainTest(MixedReport(), "e2e", {}));
}

TEST(ExplainTest, TellsAllOfAnInnerTest) {
  EXPECT_EQ(ExplainTest(MixedReport(), "e2e", {}),
            R"(CRASHED  rank 2 on dgx-3 was killed by the kernel's OOM killer
  test       test_beam.py::test_e2e[tp4]
  process    pid 4242 (python -m worker)
  inside     test_outer.py::test_unit
  cause      host_oom (SIGKILL), in the test's body
  evidence   oom_kill rose from 0 to 1; resident 95.8 GiB of a 96 GiB limit
  kv cache   166.02 GiB allocated 0.4 s earlier (5073376 tokens)
  where      allocate (pool.py:88) ← start_engine (engine.py:31)
  then       rank 0: pid 10 aborted 1 s later
             rank 3: pid 13 aborted 1 s later
             rank 1: pid 11 aborted 2 s later
  output     loading
             allocating
  reproduce  rankwatch run -- pytest test_outer.py::test_unit
  command    python -m worker
  entry      llm
  signature  9f2c41d0

STACKS  pid 4242 (python -m worker)
  native stack
    #0   memset in libc.so.6
    #1   libpool.so+0x1000
  Python stack
    #0   allocate at /src/pool.py:88
)");
}

TEST(ExplainTest, GivesAnOuterTestItsInnerFindings) {
  EXPECT_THAT(ExplainTest(MixedReport(), "test_unit", {}), HasSubstr("OOM killer"));
}

TEST(ExplainTest, PrefersAnExactId) {
  pb::Report report = MixedReport();
  report.add_tests()->set_id("Ring");
  EXPECT_THAT(ExplainTest(report, "Ring", {}), StartsWith("NOT RUN  Ring\n"));
}

TEST(ExplainTest, NamesCandidatesOrTheNearest) {
  EXPECT_EQ(Refusal("Ring"), "'Ring' matches 2 tests:\n  Ring.Big\n  Ring.Wraps");
  EXPECT_EQ(Refusal("Wrapz"), "'Wrapz' matches none of this run's 5 tests; nearest:\n  Ring.Wraps");
  EXPECT_EQ(Refusal("zz"), "'zz' matches none of this run's 5 tests");
}

TEST(CoreText, PutsTheBlamedThreadFirstAndFoldsItsRecursion) {
  auto core = Parse<pb::CoreSummary>(R"pb(
    pid: 5
    command: "./parse"
    file: "core.5"
    cause: stack_overflow
    signal: "SIGSEGV"
    address: "0x7ffc0"
    address_meaning: "the stack's guard"
    tid: 7
    registers { name: "rip" value: 255 }
    registers { name: "rsp" value: 16 }
    threads {
      tid: 5
      native_stack { function: "poll" }
    }
    threads {
      tid: 6
      native_stack { function: "poll" }
    }
    threads { tid: 7 name: "parser" }
    modules { path: "/bin/parse" build_id: "ab12" }
    memory {
      resident_bytes: 2048
      history { age_s: 1 resident_bytes: 1024 }
      history { age_s: 2 resident_bytes: 2048 }
    }
  )pb");
  pb::Thread& thread = *core.mutable_threads(2);
  for (int depth = 0; depth < 200; ++depth) {
    thread.add_native_stack()->set_function(depth % 2 ? "List" : "Value");
  }
  thread.add_native_stack()->set_function("main");
  EXPECT_EQ(CoreText(core, {}), R"(CORE  pid 5 (parse)
  file       core.5
  cause      stack_overflow
  signal     SIGSEGV at 0x7ffc0: the stack's guard
  memory     resident 2 KiB
  over time  1 s               1 KiB  ####################
             2 s               2 KiB  ########################################
  registers  rip    0x00000000000000ff   rsp    0x0000000000000010

THREAD  7 parser (blamed)
  native stack
    #0   Value
    #1   List
         … the 2 frames above, 99 more times
    #200 main

THREADS  5, 6
  native stack
    #0   poll

MODULES  with their build ids
  ab12                                      /bin/parse
)");
}

}  // namespace
}  // namespace rankwatch
