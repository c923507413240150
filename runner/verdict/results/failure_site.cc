#include "runner/verdict/results/failure_site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "runner/stack/exception_type.h"
#include "runner/stack/frames.h"
#include "runner/text/phrases.h"

namespace rankwatch {

namespace {

void AddPythonSite(const pb::TestFailed& failure, pb::FailureSite& site) {
  std::vector<pb::Frame> own = OwnPythonFrames(failure.python_stack());
  std::erase_if(own, IsStandardLibrary);
  if (own.empty()) return;
  // Decorators lie outside the test's own function.
  const auto outermost = std::ranges::find_if(
      own, [](const pb::Frame& frame) { return frame.function().starts_with("test"); });
  const pb::Frame& test = outermost == own.end() ? own.back() : *outermost;
  const auto add_code = [&](const pb::Frame& frame) {
    const auto is_it = [&](const pb::Frame& one) {
      return one.line() == frame.line() && one.file() == frame.file();
    };
    const auto place = static_cast<int>(std::ranges::find_if(failure.python_stack(), is_it) -
                                        failure.python_stack().begin());
    if (place < failure.source_lines_size())
      *site.mutable_code() += (site.code().empty() ? "" : " from ") + failure.source_lines(place);
    if (place < failure.alike_above_size()) site.add_alike_above(failure.alike_above(place));
  };
  const auto name_of = [](const pb::Frame& frame) {
    return fmt::format("{}:{}", BaseName(frame.file()), frame.function());
  };
  const bool is_one = &test == own.data();
  site.set_place(name_of(own[0]) + (is_one ? "" : " from " + name_of(test)));
  add_code(own[0]);
  if (!is_one) add_code(test);
  site.set_file(test.file());
  site.set_line(test.line());
}

// An expectation's first lines quote its code. Its values, and the test's own words, follow.
bool AddGtestSite(const pb::TestFailed& failure, pb::FailureSite& site) {
  static const LazyRE2 kHeading = {R"((?m)^(.+):(\d+): Failure\n((?:.*\n?){1,4}))"};
  static const LazyRE2 kCode = {
      R"((Expected equality.*\n.*)|(Expected: .*?), actual:|(The difference between .*?) is |(.*))"};
  std::string file;
  std::string lines;
  int line = 0;
  if (!RE2::PartialMatch(failure.details(), *kHeading, &file, &line, &lines)) return false;
  std::array<std::string, 4> forms;
  RE2::PartialMatch(lines, *kCode, forms.data(), &forms[1], &forms[2], &forms[3]);
  site.set_place(std::string(BaseName(file)));
  site.set_code(fmt::to_string(fmt::join(forms, "")));
  site.set_file(file);
  site.set_line(line);
  return true;
}

}  // namespace

pb::FailureSite SiteOfFailure(const pb::TestFailed& failure) {
  pb::FailureSite site;
  if (failure.python_stack().empty() && AddGtestSite(failure, site)) return site;
  const bool is_of_command = failure.message().starts_with("exited with status");
  site.set_exception(is_of_command ? LastExceptionTypeIn(failure.details())
                                   : ExceptionTypeOf(failure.message()));
  AddPythonSite(failure, site);
  // What could not be imported has no frames left, and its message says what was wrong.
  if (site.place().empty() && failure.phase() == pb::Phase::collection)
    site.set_code(FirstLineOf(failure.message()));

  static const LazyRE2 kAddress = {" at 0x[[:xdigit:]]+"};
  site.set_subtest(failure.subtest());
  RE2::GlobalReplace(site.mutable_subtest(), *kAddress, "");
  return site;
}

}  // namespace rankwatch
