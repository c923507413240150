#pragma once

#include <optional>
#include <string_view>

#include "runner/witness/output/output_tail.h"
#include "runner/witness/sessions/gtest_lines.h"
#include "runner/witness/sessions/worker_link.h"

namespace rankwatch {

// Reads the pipe that is a worker's stdout and stderr.
class WorkerOutput {
 public:
  WorkerOutput(Fd pipe, const pb::WorkerSpec& spec, ProcessTree& tree, SessionLog& log,
               WorkerLink& link, OutputTail& tail);

  // Negative once every writer has closed it, or if there is none.
  int Descriptor() const { return pipe_.Get(); }

  // Takes in at least all that was written before this call. Never blocks.
  void Drain();

  // The process that runs the innermost test, or else the worker's first.
  ProcessRef Speaker() const;

 private:
  void Hear(std::string_view bytes);

  Fd pipe_;
  ProcessTree& tree_;
  SessionLog& log_;
  WorkerLink& link_;
  OutputTail& tail_;
  std::optional<GtestLines> gtest_;
  LineBuffer gtest_text_;
};

}  // namespace rankwatch
