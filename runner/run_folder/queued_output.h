#pragma once
#include <memory>
#include <ostream>
#include <sstream>

#include "runner/os/clock.h"

namespace rankwatch {

// Standard output for a loop that must not wait for a slow reader: a thread writes what has been
// flushed. Text that finds kMostQueued bytes waiting is left out, and a line says so.
class QueuedOutput : private std::stringbuf {
 public:
  static constexpr size_t kMostQueued = 64 * 1024UL * 1024;

  // The thread has the caller's signal mask.
  QueuedOutput();
  // Gives the reader a second more. What it has not taken by then is lost.
  ~QueuedOutput() override;

  std::ostream& Stream() { return stream_; }
  // Whether all is written within `patience`.
  bool AwaitEmpty(Nanos patience);

 private:
  struct Queue;  // The thread may outlive this.

  int sync() override;

  std::shared_ptr<Queue> queue_;
  std::ostream stream_{this};
  bool leaving_out_ = false;
};

}  // namespace rankwatch
