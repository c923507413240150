#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>

namespace rankwatch {

// Tells output that says something new from output whose lines were seen before, by their shapes.
class Novelty {
 public:
  // Whether output has a new line. An unfinished one counts each time that it grows.
  bool HasNews(std::string_view output);

  void Forget() { seen_.clear(); }

 private:
  bool IsNew(std::string_view line);

  std::unordered_set<size_t> seen_;
  std::string unfinished_;
};

}  // namespace rankwatch
