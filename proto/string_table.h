#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankwatch {

// A set of strings, numbered in the order in which they came. For the ids of several hundred
// thousand tests it takes a quarter of the memory of the standard containers.
class StringTable {
 public:
  // Returns its number, and whether it is new.
  std::pair<size_t, bool> Add(std::string_view text) {
    if (const std::optional<size_t> number = Find(text)) return {*number, false};
    if (size() >= slots_.size() / 4 * 3) Grow();
    bytes_ += text;
    ends_.push_back(bytes_.size());
    slots_[SlotOf(text)] = size();
    return {size() - 1, true};
  }

  std::optional<size_t> Find(std::string_view text) const {
    const std::uint32_t slot = empty() ? 0 : slots_[SlotOf(text)];
    return slot == 0 ? std::nullopt : std::optional<size_t>(slot - 1);
  }

  bool contains(std::string_view text) const { return Find(text).has_value(); }
  size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }

  // The views last until the next Add.
  std::string_view operator[](size_t number) const {
    const size_t start = number == 0 ? 0 : ends_.at(number - 1);
    return {bytes_.data() + start, ends_.at(number) - start};
  }
  auto All() const {
    return std::views::iota(size_t{0}, size()) |
           std::views::transform([this](size_t number) { return (*this)[number]; });
  }

 private:
  // The slot that has `text`, or else the free one that would get it.
  size_t SlotOf(std::string_view text) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = std::hash<std::string_view>()(text) & mask;
    while (slots_[slot] != 0 && (*this)[slots_[slot] - 1] != text) slot = (slot + 1) & mask;
    return slot;
  }

  void Grow() {
    slots_.assign(std::max<size_t>(8, 2 * slots_.size()), 0);
    for (size_t number = 0; number < size(); ++number) slots_[SlotOf((*this)[number])] = number + 1;
  }

  std::string bytes_;
  std::vector<size_t> ends_;
  std::vector<std::uint32_t> slots_;  // A number plus 1, or 0. Their count is a power of two.
};

// A value for each string of such a table. The values never move.
template <typename Value>
class StringMap {
 public:
  // Returns the key's number. A new key gets a default value.
  size_t Add(std::string_view key) {
    const auto [number, is_new] = keys_.Add(key);
    if (is_new) values_.emplace_back();
    return number;
  }

  Value& operator[](std::string_view key) { return values_[Add(key)]; }
  Value& At(size_t number) { return values_.at(number); }

  // Null for a key that it lacks.
  const Value* Find(std::string_view key) const {
    const std::optional<size_t> number = keys_.Find(key);
    return number ? &values_[*number] : nullptr;
  }

  // Both are in the order of the numbers.
  const StringTable& Keys() const { return keys_; }
  const std::deque<Value>& Values() const { return values_; }

 private:
  StringTable keys_;
  std::deque<Value> values_;
};

}  // namespace rankwatch
