#include "runner/report/json/json.h"

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using google::protobuf::util::JsonStringToMessage;
using testing::HasSubstr;

TEST(ReportJson, WritesOutZeroValuesAndEmptyLists) {
  EXPECT_EQ(MessageJson(pb::Report()), R"({
 "schema_version": 0,
 "complete": false,
 "name": "",
 "exit_status": 0,
 "started": "",
 "duration_s": 0,
 "witness": "automatic",
 "notes": [],
 "problems": [],
 "tests": [],
 "findings": [],
 "labels": {},
 "nodes": [],
 "libraries": [],
 "stress": [],
 "waivers": [],
 "started_ns": "0",
 "launches": [],
 "merged_from": [],
 "merged_starts_ns": []
}
)");
}

TEST(ReportJson, HasNullForEachAbsentMessage) {
  const auto report = Parse<pb::Report>(R"pb(
    findings {
      summary: "\n   \"signature\":"
      sender { pid: 1 }
    }
    findings { core { pid: 2 } }
    findings {
      waiver { kind: signature }
      kv_trace {}
    }
    tests { waiver { line: 1 } }
    tests { attempts {} }
    labels { key: "signature" value: "running" }
    stress {
      red {}
      kinds { signature: "a" }
    }
  )pb");
  google::protobuf::Struct json;
  ASSERT_TRUE(JsonStringToMessage(MessageJson(report), &json).ok());
  std::string nulls;
  for (const auto& finding : json.fields().at("findings").list_value().values()) {
    const auto& fields = finding.struct_value().fields();
    EXPECT_TRUE(fields.at("rank").has_number_value());
    for (const char* key : {"sender", "core", "waiver", "kv_trace"}) {
      nulls += fields.at(key).has_null_value() ? 'n' : '-';
    }
    nulls += ' ';
  }
  for (const auto& test : json.fields().at("tests").list_value().values()) {
    nulls += test.struct_value().fields().at("waiver").has_null_value() ? 'n' : '-';
  }
  EXPECT_EQ(nulls, "-nnn n-nn nn-- -n");
}

TEST(ReportJson, ReadsBack) {
  pb::Report report = MixedReport();
  report.mutable_tests(0)->set_output(std::string("\0\x1b\"\\<é😀", 11));
  pb::Report read;
  ASSERT_TRUE(JsonStringToMessage(MessageJson(report), &read).ok());
  EXPECT_EQ(read.SerializeAsString(), report.SerializeAsString());
}

TEST(ReportJson, IsValidWhateverItsStringsHold) {
  for (const char* bytes : {"\xc1\x81", "\xff", "cut \xe2\x82", "\xed\xa0\x80"}) {
    pb::Report report;
    report.set_name(bytes);
    google::protobuf::Struct json;
    EXPECT_TRUE(JsonStringToMessage(MessageJson(report), &json).ok());
  }
}

TEST(MessageJson, NamesFieldsAsTheSchemaDoes) {
  EXPECT_THAT(MessageJson(pb::CoreSummary()), HasSubstr(R"("address_meaning": "")"));
}

}  // namespace
}  // namespace rankwatch
