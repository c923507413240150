#pragma once

#include "runner/os/fd.h"
#include "runner/witness/output/output_tail.h"
#include "runner/witness/sessions/session_adapter.h"
#include "runner/witness/sessions/worker_link.h"

namespace rankwatch {

// Reads the pipe that is a worker's stdout and stderr.
class WorkerOutput {
 public:
  WorkerOutput(Fd pipe, WorkerLink& link, OutputTail& tail, SessionAdapter& adapter)
      : pipe_(std::move(pipe)), link_(link), tail_(tail), adapter_(adapter) {}

  // Negative once every writer has closed it, or if there is none.
  int Descriptor() const { return pipe_.Get(); }

  // Takes in at least all that was written before this call. Never blocks.
  void Drain();

 private:
  Fd pipe_;
  WorkerLink& link_;
  OutputTail& tail_;
  SessionAdapter& adapter_;
};

}  // namespace rankwatch
