#include "runner/witness/model/plain_json.h"

#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include "proto/worker.pb.h"

namespace rankwatch {
namespace {

TEST(ReadPlainJson, ReadsTheMessagesOfATestAsProtobufDoes) {
  for (const std::string json : {
           R"({"start":"a.py::test[\"b\"\n]"})",
           R"({"pause": true})",
           R"({"start": "\u00e9\u0000\ud83d\ude00"})",
           R"({"ownLimitS": 0})",
           R"({"captured": {"next": "teardown", "out": "x\ty"}})",
           R"({"finished":{"tests":["a","b"],"durationS":0.250000000,"result":"SKIPPED"}})",
           R"({"collected": {"tests": [{"id": "a", "line": -3}, {}], "maxFailures": 2}})",
           R"({"collected": {}})",
       }) {
    pb::WorkerMessage ours;
    pb::WorkerMessage theirs;
    EXPECT_TRUE(ReadPlainJson(json, ours)) << json;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &theirs).ok()) << json;
    EXPECT_EQ(ours.SerializeAsString(), theirs.SerializeAsString()) << json;
  }
}

TEST(ReadPlainJson, DeclinesAllElse) {
  for (const std::string& json : std::initializer_list<std::string>{
           "",
           "[]",
           R"({"start": "a")",
           R"({"start": "a"} x)",
           std::string("{}\0x", 4),
           R"({"start": "\udc00"})",
           "{\"start\": \"\xff\"}",
           R"({"start": 1})",
           R"({"start": ["a"]})",
           R"({"start": "a", "pause": true})",
           R"({"ofALaterRelease": 1})",
           R"({"captured": {"next": "madeUp"}})",
           R"({"finished": {"tests": "a"}})",
           R"({"collected": {"maxFailures": 4294967296}})",
           R"({"daemonWanted": {"shellCommand": "YQ=="}})",
           R"({"worldRank": {"env": {"A": "YQ=="}}})",
           std::string(100'000, '['),
       }) {
    pb::WorkerMessage message;
    EXPECT_FALSE(ReadPlainJson(json, message)) << json.substr(0, 80);
  }
}

}  // namespace
}  // namespace rankwatch
