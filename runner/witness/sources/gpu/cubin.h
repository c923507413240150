#pragma once
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"

namespace rankwatch {

// The functions and source lines of one GPU module. A damaged one has fewer, or none.
class Cubin {
 public:
  struct Function {
    std::string name;  // As in the symbol table.
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t in_table = 0;  // Its address in the line table.
  };

  // `bytes` must outlive this.
  explicit Cubin(std::string_view bytes);

  // Without the local pieces of a kernel, whose names start with $.
  const std::vector<Function>& Functions() const { return functions_; }

  // Innermost first, with the calls that were inlined. With no line table it is the function alone.
  std::vector<pb::Frame> FramesAt(const Function& function, std::uint64_t offset);

 private:
  struct Row {
    std::uint64_t address = 0;
    const std::string* file = nullptr;
    int line = 0;
    const std::string* inlined = nullptr;  // The function, if `caller` is set.
    size_t caller = SIZE_MAX;
    bool ends_sequence = false;
  };

  void ReadLines();

  std::string_view bytes_;
  std::vector<Function> functions_;
  std::map<size_t, std::uint64_t> symbols_in_table_;  // By their index.
  bool has_read_lines_ = false;
  std::vector<Row> rows_;
  std::map<std::uint64_t, size_t> last_rows_;  // By address.
  std::set<std::string> texts_;
};

// "gather_kv(float*)" for a mangled name, and bounded.
std::string GpuFunctionName(const std::string& symbol);

}  // namespace rankwatch
