// TensorRT-LLM's test-db YAML: `CONTEXT: [{condition, tests}]`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/plan/yaml/yaml_value.h"
#include "runner/waiver/list_line.h"

namespace rankwatch {

// One key of a condition.
struct TestDbClause {
  enum class Kind : std::uint8_t { kTerm, kWildcard, kRange };
  struct Bound {
    std::string relation;  // "gte", "lte", "gt", "lt" or "eq".
    double limit = 0;
  };

  // Throws InputError when a range is given something other than a number.
  [[nodiscard]] bool Admits(const std::string& value) const;

  // "gpu=*b200*|*b300*", "system_gpu_count=4", "gpu_memory>=80000".
  [[nodiscard]] std::string Phrase() const;

  Kind kind = Kind::kTerm;
  std::string key;
  std::vector<std::string> values;  // Any one of them.
  std::vector<Bound> bounds;        // All of them.
};

struct TestDbBlock {
  std::string origin;                 // "FILE:LINE".
  std::vector<TestDbClause> clauses;  // The first is the term "context".
  std::vector<ListLine> lines;
};

// Throws InputError.
std::vector<TestDbBlock> ReadTestDb(const YamlValue& document);

}  // namespace rankwatch
