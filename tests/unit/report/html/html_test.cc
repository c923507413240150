#include "runner/report/html/html.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pugixml.hpp>
#include <string>

#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

std::string PageOf(const pb::Report& report, pb::Timeline timeline = {}) {
  while (timeline.settings_size() < report.findings_size()) timeline.add_settings();
  return ReportHtml(report, timeline);
}

// The value of `xpath` in the markup of the page's body, which is XML too.
std::string PageQuery(const std::string& page, const std::string& xpath) {
  const size_t start = page.find("<body>");
  pugi::xml_document document;
  const std::string body = page.substr(start, page.find("<script", start) - start) + "</body>";
  EXPECT_TRUE(document.load_string(body.c_str(), pugi::parse_default | pugi::parse_ws_pcdata));
  return pugi::xpath_query(xpath.c_str()).evaluate_string(document);
}

pb::Report ReportWithFinding(const std::string& changes) {
  pb::Report report;
  *report.add_findings() = OomFinding();
  report.mutable_findings(0)->MergeFrom(Parse<pb::Finding>(changes));
  return report;
}

// Gives every text of `message`, at any depth and in any list, the value `text`.
void FillEveryText(google::protobuf::Message& message, const std::string& text) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& access = *message.GetReflection();
  for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
    const Field* field = message.GetDescriptor()->field(index);
    if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
      FillEveryText(field->is_repeated() ? *access.AddMessage(&message, field)
                                         : *access.MutableMessage(&message, field),
                    text);
    } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
      field->is_repeated() ? access.AddString(&message, field, text)
                           : access.SetString(&message, field, text);
    }
  }
}

TEST(Html, NoTextOfAReportBecomesMarkup) {
  const std::string text = "</script><evil a=\"1\">{0}<!--\u202e\xff\x1b";
  pb::Report report;
  pb::Timeline timeline;
  FillEveryText(report, text);
  FillEveryText(timeline, text);
  timeline.mutable_settings(0)->add_consequences_us(0);
  report.mutable_tests(0)->set_outcome(pb::Outcome::failed);
  *report.add_tests() = report.tests(0);
  report.mutable_tests(1)->set_id("another " + text);
  const std::string page = PageOf(report, timeline);
  EXPECT_THAT(PageQuery(page, "//p[@class='summary']"), testing::StartsWith("</script><evil"));
  EXPECT_EQ(PageQuery(page, "count(//@a)"), "0");
  for (const char* raw : {"<evil", "<!--", "\u202e", "\xff", "\x1b"})
    EXPECT_EQ(page.find(raw), std::string::npos) << raw;
}

TEST(Html, ACardTellsTheCauseWithoutAScript) {
  const std::string page = PageOf(ReportWithFinding("waive: 'a XFAIL'"));
  const auto row = [&](const char* term) {
    return PageQuery(page, fmt::format("//dt[.='{}']/following-sibling::dd", term));
  };
  EXPECT_EQ(PageQuery(page, "normalize-space(//h3)"), "Out of host memory SIGKILL");
  EXPECT_EQ(PageQuery(page, "//p[@class='summary']"), OomFinding().summary());
  EXPECT_THAT(row("Where"), testing::StartsWith("allocate pool.py:88"));
  EXPECT_THAT(row("KV cache"), testing::StartsWith("166.02 GiB allocated 0.4 s earlier"));
  EXPECT_EQ(row("Then"), "ranks 0-1,3 aborted");
  EXPECT_EQ(row("Reproduce"), OomFinding().reproduce());
  EXPECT_EQ(row("Waive"), "a XFAIL");
}

TEST(Html, HostMemoryIsDrawnAgainstItsLimitFromTheStartOfTheProcess) {
  const std::string page =
      PageOf(ReportWithFinding("memory_limit_bytes: 4096 core {memory {resident_bytes: 4096 "
                               "history {age_s: 1} history {age_s: 2 resident_bytes: 2048}}}"),
             Parse<pb::Timeline>("settings {time_us: 9000000 process_start_us: 6000000}"));
  EXPECT_EQ(PageQuery(page, "//aside//text[@class='limit']"), "cgroup limit: 4 KiB");
  EXPECT_EQ(PageQuery(page, "//aside//path[@class='limit']/@d"), "M66 20.0H468");
  EXPECT_EQ(PageQuery(page, "//aside//path[@class='curve0']/@d"),
            "M66.0 166.0L267.0 93.0L468.0 20.0");
  EXPECT_EQ(PageQuery(page, "//aside//circle[@class='allocation']/@cx"), "387.6");
}

TEST(Html, TheGpuStandsBesideAGpuOomAndTheCacheIsHeldAgainstIt) {
  const std::string page = PageOf(ReportWithFinding(R"pb(
    cause: gpu_oom
    time_ns: 2000000000
    gpu_memory {
      index: 3
      total_bytes: 8192
      history { time_ns: 1000000000 device_bytes: 8192 }
    }
    kv_trace {
      live_bytes: 2048
      history { time_ns: 1000000000 live_bytes: 1024 }
    }
  )pb"));
  EXPECT_EQ(PageQuery(page, "//aside//figcaption"), "Memory of GPU 3");
  const std::string cache = "//details//figure[figcaption='KV cache']";
  EXPECT_EQ(PageQuery(page, cache + "//text[@class='limit']"), "capacity of GPU 3: 8 KiB");
  EXPECT_EQ(PageQuery(page, cache + "//li[@class='curve0']"), "pools: 2 KiB at the end");
}

TEST(Html, ARareErrorIsNotCrowdedOutByRepeatsOrWarnings) {
  pb::Report report = ReportWithFinding("severity: warning");
  for (int count = 0; count < 1000; ++count) *report.add_findings() = OomFinding();
  report.mutable_findings(1000)->set_signature("rare");
  const std::string page = PageOf(report);
  EXPECT_EQ(PageQuery(page, "//div[@class='bug'][2]/article/@id"), "finding-1001");
  EXPECT_EQ(PageQuery(page, "//div[@class='bug'][3]/article/@id"), "finding-1");
  EXPECT_EQ(PageQuery(page, "count(//article[@id='finding-1001']//pre[@class='stack'])"), "1");
  const int cards = std::stoi(PageQuery(page, "count(//article)"));
  EXPECT_LE(cards, 200);
  EXPECT_THAT(page, testing::HasSubstr(fmt::format("{} more are in report.json", 1001 - cards)));
}

TEST(Html, MuchOutputIsCutAndSaysSo) {
  pb::Report report;
  for (int count = 0; count < 12; ++count) {
    report.add_tests()->set_output(std::to_string(count) + std::string(1 << 20, 'x'));
  }
  const std::string page = PageOf(report);
  EXPECT_LT(page.size(), 9 << 20);
  EXPECT_NE(page.find("\"cut\":1"), std::string::npos);
}

TEST(Html, ANodeHasNoGpusOnlyIfItsProbeSaidSo) {
  const auto remark = [](const std::string& facts) {
    const auto report = Parse<pb::Report>("nodes { host: 'a' " + facts + " }");
    return PageQuery(PageOf(report), "//summary[span='Node a']/span[2]");
  };
  EXPECT_EQ(remark("facts { name: 'gpu' presence: present value: '8 x B200' }"), "GPUs: 8 x B200");
  EXPECT_EQ(remark("facts { name: 'gpu' presence: absent }"), "GPUs: none");
  EXPECT_EQ(remark("facts { name: 'gpu' presence: undetermined }"), "GPUs: undetermined");
  EXPECT_EQ(remark(""), "");
}

TEST(Html, TellsOfTheRunItself) {
  const std::string page = PageOf(Parse<pb::Report>(R"pb(
    notes: "ptrace was refused"
    problems { entry: "comm" summary: "no test ran" }
    labels { key: "gpu" value: "B200" }
    nodes {
      host: "a"
      facts { name: "nccl" presence: present value: "2.28.9" }
    }
    nodes {
      host: "b"
      facts { name: "nccl" presence: present value: "2.28.9" }
    }
    nodes {
      host: "c"
      facts { name: "nccl" presence: undetermined detail: "timed out" }
    }
    libraries { name: "NCCL" version: "2.30.7" }
    waivers { file: "waives.txt" line: 12 text: "t SKIP (bug)" }
    stress {
      entry: "comm"
      rounds: 20
      red { failures: 1 rate: 0.05 low: 0.009 high: 0.24 }
    }
  )pb"));
  for (const char* words :
       {"Incomplete", "ptrace was refused", "Entry comm is incomplete", "gpu=B200", "2 like nodes",
        "Node c", "undetermined", "NCCL 2.30.7", "waives.txt:12: t SKIP (bug)", "1 of 20"}) {
    EXPECT_THAT(PageQuery(page, "/body"), testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace rankwatch
