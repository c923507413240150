#pragma once
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// A finding's summary in two parts.
struct Answer {
  std::string what;  // Who did what, with no host and no pid: "rank 1 (VLLM::Worker_TP1) aborted".
  std::string
      process;  // "pid 7 (python -m worker) on dgx-3". Empty if `what` is the whole summary.
};

Answer AnswerOf(const pb::Finding& finding);

}  // namespace rankwatch
