#pragma once

#include <optional>
#include <set>
#include <string>

#include "proto/control.pb.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {

// Whether a suite file's `match` is the id, or a glob that fits it.
bool MatchesTest(const std::string& match, const std::string& id);

// In seconds: the last override that matches, or else the entry's. 0 is no limit.
double TimeLimitOfTest(const pb::Entry& entry, const std::string& id);

// The glob of the ids that contain `pattern`, in which only * and ? are special.
std::string GlobOfFilter(const std::string& pattern);

// Decides which of an entry's tests are part of the run, and which of those are not to start.
class TestFilter {
 public:
  TestFilter(const pb::Sieve& rules, const pb::Entry& entry);

  // Whether every test passes.
  bool IsOpen() const;

  // A test that is not selected does not appear in the run at all.
  bool Selects(const std::string& id) const;

  // `root` is as for NamesOfTest. A waiver goes before a requirement, and red before a skip.
  std::optional<pb::Excuse> ExcuseOf(const std::string& id, const std::string& root = "") const;

 private:
  pb::Sieve rules_;
  WaiverIndex waivers_;
  std::set<std::string> only_;
  bool names_modules_;
};

// Empty unless the waiver, which may be null, keeps its tests from running.
std::optional<pb::Excuse> ExcuseBy(const pb::Waiver* waiver);

}  // namespace rankwatch
