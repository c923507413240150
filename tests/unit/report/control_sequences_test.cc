// Every text for a terminal, of messages in which every string field holds control sequences.
#include <gmock/gmock.h>
#include <re2/re2.h>

#include <random>
#include <sstream>

#include "runner/report/comparison/comparison_markdown.h"
#include "runner/report/comparison/comparison_text.h"
#include "runner/report/json/json.h"
#include "runner/report/terminal/doctor_text.h"
#include "runner/report/terminal/explain.h"
#include "runner/report/terminal/progress.h"
#include "runner/report/terminal/terminal.h"
#include "runner/report/terminal/waiver_audit_text.h"
#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using std::string_view_literals::operator""sv;

// It is short, so that no cut spares a part of it.
constexpr std::string_view kUnruly =
    "T\x1b[8m\x1b]2;t\a\x1b"
    "c\u009b\x9b\r\b\u202e\u202c\u200f\x7f\uffff\0]]>"sv;

// Sets every field. Enums, truth values, and which texts and messages are left out vary by seed.
class UnrulyFiller {
 public:
  explicit UnrulyFiller(unsigned seed) : random_(seed), leaves_gaps_(seed % 2 == 1) {}

  template <typename Message>
  Message Filled() {
    Message message;
    Fill(message);
    return message;
  }

 private:
  using Field = google::protobuf::FieldDescriptor;

  void Fill(google::protobuf::Message& message) {
    const auto& type = *message.GetDescriptor();
    for (int index = 0; index < type.field_count(); ++index) {
      const Field* field = type.field(index);
      for (int count = field->is_repeated() ? 2 : 1; count > 0; --count) FillOne(message, field);
    }
  }

  // Numbers stay 0 or become 1, since some count or index the items of a list.
  void FillOne(google::protobuf::Message& message, const Field* field) {
    const auto& values = *message.GetReflection();
    const bool repeated = field->is_repeated();
    const bool gap = !repeated && leaves_gaps_ && random_() % 4 == 0;
    if (field->cpp_type() == Field::CPPTYPE_STRING && !gap) {
      const std::string text = std::string(kUnruly) + (random_() % 2 == 0 ? "" : "2");
      repeated ? values.AddString(&message, field, text) : values.SetString(&message, field, text);
    } else if (field->cpp_type() == Field::CPPTYPE_MESSAGE && !gap) {
      Fill(repeated ? *values.AddMessage(&message, field)
                    : *values.MutableMessage(&message, field));
    } else if (repeated) {
      return;
    } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      const auto& choices = *field->enum_type();
      values.SetEnum(&message, field, choices.value(random_() % choices.value_count()));
    } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      values.SetBool(&message, field, random_() % 2 == 0);
    } else if (field->cpp_type() == Field::CPPTYPE_INT32) {
      values.SetInt32(&message, field, random_() % 2);
    } else if (field->cpp_type() == Field::CPPTYPE_UINT64) {
      values.SetUInt64(&message, field, random_() % 2);
    }
  }

  std::minstd_rand random_;
  bool leaves_gaps_;
};

// The first line of `text` that is not UTF-8 or has a control character. Empty for none.
std::string FirstUnrulyLine(const std::string& text) {
  static const RE2 kHarmless(R"((\t|[^\p{Cc}\p{Cf}\x{fffe}\x{ffff}])*)");
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!RE2::FullMatch(line, kHarmless)) return line;
  }
  return "";
}

class ControlSequences : public testing::TestWithParam<unsigned> {
 protected:
  UnrulyFiller& filler() { return filler_; }

 private:
  UnrulyFiller filler_{GetParam()};
};

TEST(UnrulyText, IsNoticed) {
  for (const char* text : {"\x1b", "\r", "\b", "\x7f", "\x9b", "\u009b", "\u200f", "\uffff"})
    EXPECT_EQ(FirstUnrulyLine(std::string("é\t\n") + text), text);
}

TEST_P(ControlSequences, ReachNoTextOfARun) {
  const auto report = filler().Filled<pb::Report>();
  EXPECT_EQ(FirstUnrulyLine(ExplainRun(report, {})), "");
  EXPECT_EQ(FirstUnrulyLine(JunitXml(report)), "");
  for (const pb::TestResult& test : report.tests()) {
    EXPECT_EQ(FirstUnrulyLine(TestLine(test, {}) + FailureText(test, {})), "");
    if (test.id().empty()) continue;
    EXPECT_EQ(FirstUnrulyLine(ExplainTest(report, test.id(), {})), "");
  }
  for (const pb::Finding& finding : report.findings()) {
    EXPECT_THAT(FindingText(finding, {}), testing::HasSubstr("]]>"));
    EXPECT_EQ(FirstUnrulyLine(FindingText(finding, {}) + CoreText(finding.core(), {})), "");
  }
}

TEST_P(ControlSequences, ReachNoTextOfTheOtherCommands) {
  const auto comparison = filler().Filled<pb::Comparison>();
  EXPECT_EQ(FirstUnrulyLine(ComparisonText(comparison, {})), "");
  EXPECT_EQ(FirstUnrulyLine(ComparisonMarkdown(comparison, {})), "");
  EXPECT_EQ(FirstUnrulyLine(WaiverAuditText(filler().Filled<pb::WaiverAudit>(), {})), "");
  EXPECT_EQ(FirstUnrulyLine(DoctorText(filler().Filled<pb::Diagnostics>(), {})), "");
  EXPECT_EQ(FirstUnrulyLine(MessageJson(filler().Filled<pb::DryRun>())), "");
}

INSTANTIATE_TEST_SUITE_P(Seeds, ControlSequences, testing::Range(1U, 41U));

TEST(UnrulyText, ReachesNoStatusLine) {
  std::ostringstream screen;
  Progress(screen, {}, 200).Update(0, 1, std::vector{std::string(kUnruly)}, 0);
  std::string status;
  ASSERT_TRUE(RE2::FullMatch(screen.str(), "\r\x1b\\[K\x1b\\[\\?7l(.*]]>)\x1b\\[\\?7h", &status));
  EXPECT_EQ(FirstUnrulyLine(status), "");
}

TEST(UnrulyText, SurvivesJson) {
  pb::Report report;
  report.set_schema_version(1);
  report.set_started("\x1b\x7f\u009b\u200f é");
  const std::string json = MessageJson(report);
  EXPECT_EQ(FirstUnrulyLine(json), "");
  EXPECT_EQ(ReportOfJson(json).value().started(), report.started());
}

}  // namespace
}  // namespace rankwatch
