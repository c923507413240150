#pragma once
#include <re2/re2.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/plan.pb.h"

namespace rankwatch {

// What the start of a line says of its writer.
struct LogPrefix {
  int pid = 0;
  std::string name;
  std::optional<int> rank;

  bool Empty() const { return pid == 0 && name.empty() && !rank; }
  bool operator==(const LogPrefix&) const = default;
};

// `line` without the escape sequences that colour it.
std::string WithoutColours(std::string_view line);

// Reads the prefixes and titles that a plan's log patterns describe.
class LogPrefixes {
 public:
  LogPrefixes() = default;
  // `patterns` must outlive this.
  explicit LogPrefixes(const google::protobuf::RepeatedPtrField<pb::LogPattern>& patterns)
      : patterns_(&patterns) {}

  // Removes the prefixes from `line`, which has no colours. Of several, the last counts.
  LogPrefix Take(std::string_view& line) const;

  std::optional<int> RankIn(const std::string& title) const;

 private:
  using Compiled = std::vector<std::unique_ptr<RE2>>;
  const Compiled& Of(pb::LogPattern::Kind kind, std::optional<Compiled>& compiled) const;

  const google::protobuf::RepeatedPtrField<pb::LogPattern>* patterns_ = nullptr;
  // Each is compiled when it is first needed.
  mutable std::optional<Compiled> prefixes_;
  mutable std::optional<Compiled> titles_;
};

}  // namespace rankwatch
