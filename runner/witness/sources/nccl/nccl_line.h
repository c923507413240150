// Lines of NCCL's log:
//   [2026-03-02 10:00:01] dgx-3:4242:4250 [0] init.cc:2593 (ncclCommInitAll) NCCL WARN Cuda failure
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

struct NcclLine {
  std::string text;  // The whole of it, without its newline.
  pid_t pid = 0;     // 0 for a line with no heading, such as the version's.
  // These are set for a warning alone.
  std::string message;
  std::string site;  // "init.cc:2593". Empty if the heading is not understood.
  bool names_function = false;
};

// One for each line that is not empty.
std::vector<NcclLine> SplitNcclLines(std::string_view lines);

// The warnings among lines of any kind. There only a heading tells one from a mention.
// Quick where there are none.
std::vector<NcclLine> FindNcclWarnings(std::string_view lines);

}  // namespace rankwatch
