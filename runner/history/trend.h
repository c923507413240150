#pragma once
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "proto/history.pb.h"

namespace rankwatch {

// What a row of results says. The letters are those of pb::History::Item, oldest first.

inline bool IsFailure(char result) {
  return result == 'F' || result == 'C' || result == 'T' || result == 'K';
}
inline bool IsTelling(char result) { return result == 'P' || IsFailure(result); }

// Its runs are positions in the row.
struct Trend {
  pb::History::Status::Value status = pb::History::Status::passing;
  size_t since = 0;
  std::optional<size_t> last_good;
};

// A test is broken or fixed once its latest results, all alike, are too many for the rate at which
// it had failed before; otherwise it is intermittent.
Trend TrendOf(std::string_view results);

struct Slowdown {
  double before_s = 0;
  double now_s = 0;
  size_t since = 0;  // A position in the durations.
};

// Set if each of the last few passes took half as long again as the median of the first half did.
std::optional<Slowdown> SlowdownOf(std::span<const double> durations_s);

// Whether it is unlikely to be chance that all `failures` of `runs` fell on those `with` something.
bool IsTied(int failures, int with, int runs);

}  // namespace rankwatch
