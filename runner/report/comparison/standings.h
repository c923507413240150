// One side of a comparison: how each test of some runs stands, and in which ways it failed.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {

// One way in which a test failed.
struct FailureKind {
  const pb::Finding* finding = nullptr;  // Null for a plain failure.
  std::string_view message;
  // Of a plain failure. Null in a report that has none, where the message must do.
  const pb::FailureSite* site = nullptr;

  // Empty for a plain failure.
  std::string_view Signature() const;
};

struct Standing {
  const pb::TestResult* test = nullptr;
  std::vector<FailureKind> failures;  // Of its red tries, also when it is flaky or waived.
};

// The reports must outlive this. A test that several of them have in one entry stands as its worst.
class Standings {
 public:
  explicit Standings(std::span<const pb::Report* const> reports);

  // In the reports' order.
  const std::vector<Standing>& tests() const { return tests_; }

  // Null when the entry has no such test.
  const Standing* Find(std::string_view entry, std::string_view id) const;

  // The errors that no red test accounts for, other than the end of a job or an agent.
  const std::vector<const pb::Finding*>& loose() const { return loose_; }

  // Every finding with this signature, warnings too.
  std::span<const pb::Finding* const> WithSignature(std::string_view signature) const;

  bool complete() const { return complete_; }

 private:
  void Add(const pb::Report& report);

  std::vector<Standing> tests_;
  std::map<std::pair<std::string_view, std::string_view>, size_t> positions_;
  std::vector<const pb::Finding*> loose_;
  std::map<std::string_view, std::vector<const pb::Finding*>> by_signature_;
  bool complete_ = true;
};

}  // namespace rankwatch
