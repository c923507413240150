#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {

using Waivers = google::protobuf::RepeatedPtrField<pb::Waiver>;

// The plan's waivers that hold on its `--platform` names, or on the architecture of the first GPU.
Waivers WaiversOfPlatform(const pb::Plan& plan, std::span<const pb::NodeFacts> nodes);

// The names that reach a test, narrowest first: its id, then without parameters, then without its
// `::` parts down to the file, or its dotted parts for unittest. `root` is the folder that ids
// start from, seen from where the test runs; each name is given from there too. A root above that
// place has the way back after `::`, as in "../..::tests/unit".
std::vector<std::string> NamesOfTest(const std::string& id, const std::string& root = "");

// TensorRT-LLM runs each line that begins with "unittest/" as one test of an outer pytest. This is
// the line for the id of such a test, and any other name as it is.
std::string ShortSpelling(const std::string& name);

// Finds the line of a waiver file that applies. Names match by equality, and of lines with the same
// name the last wins; lines with a signature all stand.
class WaiverIndex {
 public:
  WaiverIndex() = default;
  explicit WaiverIndex(const Waivers& waivers);

  // Each is null when no line applies. These two pass over lines with a signature.
  const pb::Waiver* OfEntry(const std::string& name) const;
  const pb::Waiver* OfTest(const std::string& id, const std::string& root = "") const;

  // The line with the finding's signature that names its test, one around that, its entry, or "*".
  const pb::Waiver* OfFinding(const pb::Finding& finding, const std::string& root = "") const;

  bool Empty() const { return by_name_.empty() && by_signature_.empty(); }

 private:
  std::map<std::string, pb::Waiver> by_name_;
  std::map<std::pair<std::string, std::string>, pb::Waiver> by_signature_;  // And name.
};

// The first of the test's names that a waiver file can hold: none with a '#', for one. May be
// empty.
std::string NarrowestName(const std::string& id);

// The narrowest line that tolerates the finding. Empty when it has no signature.
std::string WaiverLineFor(const pb::Finding& finding, bool is_of_fixture = false);

}  // namespace rankwatch
