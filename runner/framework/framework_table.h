// Tables with a row for each value of pb::Framework. No file lists the rows, and a program that
// lacks one does not link.
#pragma once

#include <array>
#include <utility>

#include "proto/plan.pb.h"

namespace rankwatch {

// The key of one row. The framework's own file defines the row, in this namespace:
//
//   Framework Define(RowOf<Framework, pb::Framework::pytest> /*key*/) { ... }
#if !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"  // Each key declares a function of its own.
#endif
template <typename Row, pb::Framework::Value kValue>
struct RowOf {
  friend Row Define(RowOf key);
};
#if !defined(__clang__)
#pragma GCC diagnostic pop
#endif

// A value that only a later release knows gets the row of a plain command.
template <typename Row>
const Row& RowFor(pb::Framework::Value value) {
  static const auto kRows = []<size_t... kValues>(std::index_sequence<kValues...>) {
    return std::array{Define(RowOf<Row, static_cast<pb::Framework::Value>(kValues)>())...};
  }(std::make_index_sequence<pb::Framework::Value_ARRAYSIZE>());
  return kRows.at(pb::Framework::Value_IsValid(value) ? value : pb::Framework::command);
}

}  // namespace rankwatch
