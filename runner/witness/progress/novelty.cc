#include "runner/witness/progress/novelty.h"

#include "runner/witness/output/line_shape.h"

namespace rankwatch {

bool Novelty::IsNew(std::string_view line) {
  constexpr size_t kMostRemembered = 4096;
  if (seen_.size() >= kMostRemembered) seen_.clear();
  return seen_.insert(std::hash<std::string>()(ShapeOf(line))).second;
}

bool Novelty::HasNews(std::string_view output) {
  constexpr size_t kLongestLine = 400;
  constexpr size_t kMostRead = 4096;
  if (output.empty()) return false;
  // Of a flood only the whole lines at its end are read.
  if (output.size() > kMostRead) {
    output.remove_prefix(output.size() - kMostRead);
    output.remove_prefix(output.find_first_of("\r\n") + 1);
    unfinished_.clear();
  }
  bool any = false;
  for (size_t end = 0; (end = output.find_first_of("\r\n")) != std::string_view::npos;
       output.remove_prefix(end + 1)) {
    any = IsNew(unfinished_.append(output.substr(0, end))) || any;
    unfinished_.clear();
  }
  if (output.empty()) return any;
  unfinished_.append(output);
  // A row of dots never repeats itself, however long it gets.
  if (unfinished_.size() <= kLongestLine) return IsNew(unfinished_) || any;
  unfinished_.resize(kLongestLine);
  return true;
}

}  // namespace rankwatch
