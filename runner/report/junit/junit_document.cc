#include "runner/report/junit/junit_document.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

using Result = JunitCase::Result;

void SetText(pugi::xml_node node, const char* attribute, std::string_view text) {
  node.append_attribute(attribute) = Printable(text).c_str();
}

// The Jenkins schema allows no sign, no exponent and three decimals.
void SetTime(pugi::xml_node node, double seconds) {
  SetText(node, "time",
          fmt::format("{:.3f}", seconds > 0 && std::isfinite(seconds) ? seconds : 0.0));
}

void AddStream(pugi::xml_node parent, const char* name, std::string_view text) {
  if (!text.empty()) parent.append_child(name).text() = Printable(text).c_str();
}

void AddResult(pugi::xml_node parent, const JunitCase& test_case) {
  if (test_case.result == Result::kPassed) return;
  const char* red_name = test_case.result == Result::kFailure ? "failure" : "error";
  const pugi::xml_node node =
      parent.append_child(test_case.result == Result::kSkipped ? "skipped" : red_name);
  if (!test_case.type.empty()) SetText(node, "type", test_case.type);
  SetText(node, "message", test_case.message);
  if (!test_case.text.empty()) node.text() = Printable(test_case.text).c_str();
}

void AddReruns(pugi::xml_node parent, const JunitCase& test_case) {
  for (const JunitCase::Rerun& rerun : test_case.reruns) {
    const pugi::xml_node node =
        parent.append_child(test_case.result == Result::kPassed ? "flakyFailure" : "rerunFailure");
    SetText(node, "type", rerun.type);
    SetText(node, "message", rerun.message);
    AddStream(node, "stackTrace", rerun.stack_trace);
    AddStream(node, "system-out", rerun.system_out);
  }
}

void AddProperties(pugi::xml_node parent, const auto& all) {
  if (all.empty()) return;
  pugi::xml_node properties = parent.append_child("properties");
  for (const auto& [key, value] : all) {
    const pugi::xml_node property = properties.append_child("property");
    SetText(property, "name", key);
    SetText(property, "value", value);
  }
}

constexpr const char* kXmlIndent = "  ";

class TextWriter : public pugi::xml_writer {
 public:
  explicit TextWriter(std::string& text) : text_(text) {}
  void write(const void* data, size_t size) override {
    text_.append(static_cast<const char*>(data), size);
  }

 private:
  std::string& text_;
};

}  // namespace

JunitDocument::JunitDocument(std::string_view name, std::string_view timestamp, double time_s,
                             std::map<std::string, std::string> properties)
    : timestamp_(timestamp), properties_(std::move(properties)) {
  const pugi::xml_node declaration = document_.append_child(pugi::node_declaration);
  SetText(declaration, "version", "1.0");
  SetText(declaration, "encoding", "UTF-8");
  root_ = document_.append_child("testsuites");
  SetText(root_, "name", name);
  SetTime(root_, time_s);
}

void JunitDocument::AddCase(const std::string& suite_name, const JunitCase& test_case) {
  Suite& suite = SuiteNamed(suite_name);
  ++suite.tests;
  ++suite.results[test_case.result];
  suite.time_s += test_case.time_s;
  const pugi::xml_node node = suite.node.append_child("testcase");
  SetText(node, "classname", test_case.classname);
  SetText(node, "name", test_case.name);
  SetTime(node, test_case.time_s);
  AddProperties(node, test_case.properties);
  AddResult(node, test_case);
  AddReruns(node, test_case);
  AddStream(node, "system-out", test_case.system_out);
  AddStream(node, "system-err", test_case.system_err);
  constexpr size_t kPiece = 60'000;
  if (suite.cases.empty() || suite.cases.back().size() > kPiece) {
    if (!suite.cases.empty()) suite.cases.back().shrink_to_fit();
    suite.cases.emplace_back();
  }
  TextWriter writer(suite.cases.back());
  node.print(writer, kXmlIndent, pugi::format_default, pugi::encoding_utf8, 2);
  suite.node.remove_child(node);
}

void JunitDocument::AddSystemOut(const std::string& suite_name, std::string_view text) {
  SuiteNamed(suite_name).system_out += text;
}

void JunitDocument::AddSystemErr(const std::string& suite_name, std::string_view text) {
  SuiteNamed(suite_name).system_err += text;
}

void JunitDocument::Finish(const std::function<void(std::string_view)>& write) && {
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  for (auto& [name, suite] : suites_) {
    suite.node.append_attribute("tests") = suite.tests;
    suite.node.append_attribute("failures") = suite.results[Result::kFailure];
    suite.node.append_attribute("errors") = suite.results[Result::kError];
    suite.node.append_attribute("skipped") = suite.results[Result::kSkipped];
    SetTime(suite.node, suite.time_s);
    if (!timestamp_.empty()) SetText(suite.node, "timestamp", timestamp_);
    // A mark of where its cases belong. No text of a test can look like it, since "<" is escaped.
    suite.node.append_child(pugi::node_pi).set_name("cases");
    AddStream(suite.node, "system-out", suite.system_out);
    AddStream(suite.node, "system-err", suite.system_err);
    tests += suite.tests;
    failures += suite.results[Result::kFailure];
    errors += suite.results[Result::kError];
  }
  root_.append_attribute("tests") = tests;
  root_.append_attribute("failures") = failures;
  root_.append_attribute("errors") = errors;
  std::string frame;
  TextWriter writer(frame);
  document_.save(writer, kXmlIndent);
  constexpr std::string_view kMark = "    <?cases?>\n";
  std::string_view rest = frame;
  for (const Suite* suite : in_order_) {
    const size_t mark = rest.find(kMark);
    write(rest.substr(0, mark));
    std::ranges::for_each(suite->cases, write);
    rest.remove_prefix(mark + kMark.size());
  }
  write(rest);
}

JunitDocument::Suite& JunitDocument::SuiteNamed(const std::string& name) {
  Suite& suite = suites_[name];
  if (suite.node) return suite;
  in_order_.push_back(&suite);
  suite.node = root_.append_child("testsuite");
  SetText(suite.node, "name", name);
  AddProperties(suite.node, properties_);
  return suite;
}

}  // namespace rankwatch
