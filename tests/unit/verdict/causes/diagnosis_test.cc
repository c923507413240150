#include "runner/verdict/causes/diagnosis.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

namespace rankwatch {
namespace {

// The cause's name, or "nothing".
std::string CauseOf(const std::string& facts) {
  pb::Ending ending;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(facts, &ending));
  const std::optional<Diagnosis> diagnosis = Diagnose(ending);
  return diagnosis ? pb::Cause::Value_Name(diagnosis->cause) : "nothing";
}

std::string CauseOfSigkill(const std::string& facts, const std::string& role = "TEST_PROCESS") {
  return CauseOf("traced: true fatal_signal: 'SIGKILL' signal {name: 'SIGKILL'} " + facts +
                 " process {whereabouts {role: " + role + "}}");
}

TEST(Diagnose, OomNeedsEveryCounterThatCanBeReadToRise) {
  const std::string seen = "senders_seen: true ";
  EXPECT_EQ(CauseOfSigkill(seen + "oom {host {after: 1} cgroup {after: 1}}"), "host_oom");
  EXPECT_EQ(CauseOfSigkill(seen + "oom {host {before: 4 after: 5}}"), "host_oom");
  EXPECT_EQ(CauseOfSigkill(seen + "oom {host {after: 1} cgroup {before: 2 after: 2}}"), "killed");
  EXPECT_EQ(CauseOfSigkill(seen + "oom {host {} cgroup {after: 1}}"), "killed");
  EXPECT_EQ(CauseOfSigkill(seen), "unknown");
}

TEST(Diagnose, ASigkillOfUnknownOriginIsNoAlarmInADescendant) {
  EXPECT_EQ(CauseOfSigkill("oom {host {}}"), "unknown");
  EXPECT_EQ(CauseOfSigkill("oom {host {}}", "DESCENDANT"), "nothing");
}

TEST(Diagnose, AStackOverflowIsAnAccessJustBelowTheStack) {
  const auto cause = [](int address) {
    return CauseOf(
        "traced: true signal {name: 'SIGSEGV' origin: FAULT stack_start: 9000000 "
        "stack_pointer: 9000008 address: " +
        std::to_string(address) + "}");
  };
  EXPECT_EQ(cause(8999992), "stack_overflow");
  EXPECT_EQ(cause(9900000), "segfault");
  EXPECT_EQ(cause(4000000), "segfault");
  EXPECT_EQ(cause(8), "segfault");
}

TEST(Diagnose, AParentsDeathNeedsNoKnownParent) {
  EXPECT_EQ(CauseOf("parent_death {signal: 'SIGKILL'}"), "parent_death_signal");
}

TEST(Diagnose, TextDoesNotOverruleAStack) {
  EXPECT_EQ(CauseOf("traced: true tid: 5 signal {name: 'SIGABRT' origin: RAISED} "
                    "last_output: 'terminate called after throwing' "
                    "process {threads {tid: 5 native_stack {function: 'abort'}}}"),
            "abort");
}

TEST(Diagnose, AnAncestorsSignalIsACleanUpExceptForTheTestProcess) {
  const std::string signal =
      "signal {name: 'SIGTERM' origin: PROCESS sender {relation: ANCESTOR}} ";
  EXPECT_EQ(CauseOf(signal + "process {ancestors: 1}"), "nothing");
  EXPECT_EQ(
      CauseOf(signal + "process {ancestors: 1 whereabouts {role: TEST_PROCESS in_session: true}}"),
      "killed");
}

}  // namespace
}  // namespace rankwatch
