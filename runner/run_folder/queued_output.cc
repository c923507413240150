#include "runner/run_folder/queued_output.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "runner/os/standard_streams.h"

namespace rankwatch {

struct QueuedOutput::Queue {
  void WriteUntilClosed() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closed || !waiting.empty(); });
      if (closed) return;
      const std::string bytes = std::exchange(waiting, {});
      lock.unlock();
      WriteStandardOutput(bytes);
      lock.lock();
      unwritten -= bytes.size();
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  size_t unwritten = 0;  // With those that are being written.
  bool closed = false;
};

QueuedOutput::QueuedOutput() : queue_(std::make_shared<Queue>()) {
  std::thread(&Queue::WriteUntilClosed, queue_).detach();
}

QueuedOutput::~QueuedOutput() {
  AwaitEmpty(kSecond);
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

bool QueuedOutput::AwaitEmpty(Nanos patience) {
  stream_.flush();
  std::unique_lock lock(queue_->mutex);
  return queue_->changed.wait_for(lock, std::chrono::nanoseconds(patience),
                                  [&] { return queue_->unwritten == 0; });
}

int QueuedOutput::sync() {
  if (view().empty()) return 0;
  const std::lock_guard lock(queue_->mutex);
  std::string_view text = view();
  const bool is_full = queue_->unwritten >= kMostQueued;
  if (is_full)
    text = leaving_out_ ? ""
                        : "\n[rankwatch leaves out lines here, since they were not read in time]\n";
  leaving_out_ = is_full;
  queue_->waiting += text;
  queue_->unwritten += text.size();
  queue_->changed.notify_all();
  str("");
  return 0;
}

}  // namespace rankwatch
