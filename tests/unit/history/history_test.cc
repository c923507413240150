#include "runner/history/history.h"

#include <fmt/format.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

namespace rankwatch {
namespace {

// Its one test fails on host b.
pb::Report ReportOfNight(int night, const std::string& host, const std::string& nccl) {
  pb::Report report;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      fmt::format(
          R"(started_ns: {} launches {{ hosts: "{}" gpus: "{}:0" }} libraries {{ name: "NCCL" version: "{}" }}
                     tests {{ id: "t" entry: "e" launch: 1 outcome: {} }})",
          night + 1, host, host, nccl, host == "b" ? "failed" : "passed"),
      &report));
  return report;
}

std::vector<std::string> TiesOver(const std::string& hosts) {
  RunTable table;
  for (int night = 0; const char host : hosts) {
    table.Add("run", ReportOfNight(night, {host}, night < 4 ? "2.28" : "2.30"));
    ++night;
  }
  std::vector<std::string> ties;
  const pb::History history = HistoryOf(table);
  for (const pb::History::Tie& tie : history.tests(0).tied_to())
    ties.push_back(tie.kind() + " " + tie.value());
  return ties;
}

TEST(History, TiesFailuresToWhatOnlyTheyHad) {
  EXPECT_EQ(TiesOver("abacabab"), (std::vector<std::string>{"gpu b:0", "host b"}));
  EXPECT_EQ(TiesOver("aaaabbbb"),
            (std::vector<std::string>{"gpu b:0", "host b", "library NCCL 2.30"}));
  EXPECT_TRUE(TiesOver("abb").empty()) << "that may be chance";
}

TEST(History, OrdersRunsByTheirStart) {
  RunTable table;
  table.Add("later", ReportOfNight(2, "b", ""));
  table.Add("earlier", ReportOfNight(1, "a", ""));
  const pb::History::Item test = HistoryOf(table).tests(0);
  EXPECT_EQ(test.results(), "PF");
  EXPECT_EQ(test.last_good().run(), "earlier");
}

}  // namespace
}  // namespace rankwatch
