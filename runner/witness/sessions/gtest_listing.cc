#include "runner/witness/sessions/gtest_listing.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>
#include <stdexcept>

#include "runner/os/fd.h"
#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/model/temporary_folder.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kListing = "listing.xml";

pb::TestName ListedTest(pugi::xml_node suite, pugi::xml_node node) {
  constexpr size_t kLongestKib = 32;
  constexpr size_t kShown = 60;
  pb::TestName test;
  test.set_classname(ValidText(suite.attribute("name").value()));
  test.set_name(ValidText(node.attribute("name").value()));
  test.set_id(test.classname() + "." + test.name());
  test.set_file(ValidText(node.attribute("file").value()));
  test.set_line(node.attribute("line").as_int());
  if (test.id().size() <= kLongestKib * 1024) return test;
  throw std::runtime_error(
      fmt::format("the name of the test {}... has {} bytes; the limit for GoogleTest is {} KiB",
                  TextHead(test.id(), kShown), test.id().size(), kLongestKib));
}

bool IsDisabled(const std::string& id, const Invocation& invocation) {
  const auto asks = [](const std::string& word) {
    return word.starts_with("--gtest_also_run_disabled_tests") && !word.ends_with("=0");
  };
  const std::string variable = invocation.Variable("GTEST_ALSO_RUN_DISABLED_TESTS").value_or("");
  if (std::ranges::any_of(invocation.command, asks) || (!variable.empty() && variable != "0")) {
    return false;
  }
  return id.starts_with("DISABLED_") || id.find(".DISABLED_") != std::string::npos ||
         id.find("/DISABLED_") != std::string::npos;
}

// GoogleTest lists every test even when its own variables ask for a shard, which it counts off
// among the tests that are not disabled.
void KeepOwnShard(std::vector<pb::TestName>& tests, const Invocation& invocation) {
  const auto count =
      KeyedNumber(invocation.Variable("GTEST_TOTAL_SHARDS").value_or(""), "").value_or(0);
  const auto index =
      KeyedNumber(invocation.Variable("GTEST_SHARD_INDEX").value_or(""), "").value_or(0);
  if (count < 2) return;
  std::vector<pb::TestName> kept;
  for (size_t runnable = 0; const pb::TestName& test : tests) {
    if (runnable % count == index) kept.push_back(test);
    if (!IsDisabled(test.id(), invocation)) ++runnable;
  }
  tests = std::move(kept);
}

}  // namespace

void AskForGtestListing(Invocation& invocation, const fs::path& scratch) {
  invocation.command.emplace_back("--gtest_list_tests");
  invocation.command.push_back("--gtest_output=xml:" + (scratch / kListing).string());
}

void SelectGtestTests(const pb::WorkerSpec& spec, Invocation& invocation, const fs::path& scratch) {
  // A filter has no escapes, and U+FFFD stands for a byte that is not UTF-8.
  static const LazyRE2 kUnspeakable = {R"([-:*\n\x{FFFD}])"};
  std::string filter;
  for (std::string pattern : spec.known_tests()) {
    RE2::GlobalReplace(&pattern, *kUnspeakable, "?");
    filter += (filter.empty() ? "" : ":") + pattern;
  }
  // A file, since a filter can be longer than a command line may be.
  ReplaceFile(scratch / "flags", "--gtest_filter=" + filter + "\n");
  invocation.command.push_back("--gtest_flagfile=" + (scratch / "flags").string());
  invocation.environment.erase("GTEST_TOTAL_SHARDS");  // The listing has applied it.
  invocation.environment.erase("GTEST_SHARD_INDEX");
}

std::optional<GtestListing> ReadGtestListing(const Invocation& invocation,
                                             const fs::path& scratch) {
  pugi::xml_document document;
  if (!document.load_file((scratch / kListing).c_str())) {
    const std::optional<std::string> full = FullTemporaryFolderPhrase();
    if (!full) return std::nullopt;
    throw std::runtime_error(
        fmt::format("GoogleTest could not list its tests: {}; {}", *full, kTemporaryFolderRemedy));
  }
  std::vector<pb::TestName> tests;
  for (const pugi::xml_node suite : document.child("testsuites").children("testsuite")) {
    for (const pugi::xml_node node : suite.children("testcase")) {
      tests.push_back(ListedTest(suite, node));
    }
  }
  KeepOwnShard(tests, invocation);

  GtestListing listing;
  for (pb::TestName& test : tests) {
    if (IsDisabled(test.id(), invocation)) listing.disabled.push_back(test.id());
    *listing.tests.add_tests() = std::move(test);
  }
  return listing;
}

}  // namespace rankwatch
