#pragma once

#include <functional>
#include <map>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

struct JunitCase {
  enum class Result { kPassed, kSkipped, kFailure, kError };

  // A further red try: a flakyFailure of a case that passed, else a rerunFailure. Jenkins does not
  // read flakyError and rerunError.
  struct Rerun {
    std::string type;
    std::string message;
    std::string stack_trace;
    std::string system_out;
  };

  std::string classname;
  std::string name;
  double time_s = 0;
  Result result = Result::kPassed;
  std::string type;  // This, `message` and `text` belong to the result's element.
  std::string message;
  std::string text;
  std::vector<Rerun> reruns;
  std::vector<std::pair<std::string, std::string>>
      properties;  // As pytest writes them; the schema has none here.
  std::string system_out;
  std::string system_err;
};

// A JUnit file in the making, valid by the Jenkins xUnit schema (junit-10.xsd). It keeps the counts
// and makes all text fit for XML. Suites appear in the order in which they are first named.
class JunitDocument {
 public:
  // Every suite gets the `properties`.
  JunitDocument(std::string_view name, std::string_view timestamp, double time_s,
                std::map<std::string, std::string> properties);

  void AddCase(const std::string& suite_name, const JunitCase& test_case);
  void AddSystemOut(const std::string& suite_name, std::string_view text);
  void AddSystemErr(const std::string& suite_name, std::string_view text);

  void Finish(const std::function<void(std::string_view)>& write) &&;

 private:
  struct Suite {
    pugi::xml_node node;
    size_t tests = 0;
    std::map<JunitCase::Result, size_t> results;
    double time_s = 0;
    // As text, which takes a fraction of the memory of nodes. In pieces, so that none is copied.
    std::vector<std::string> cases;
    std::string system_out;
    std::string system_err;
  };

  Suite& SuiteNamed(const std::string& name);

  pugi::xml_document document_;
  pugi::xml_node root_;
  std::string timestamp_;
  std::map<std::string, std::string> properties_;
  std::map<std::string, Suite> suites_;
  std::vector<Suite*> in_order_;
};

}  // namespace rankwatch
