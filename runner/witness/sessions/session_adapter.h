#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "runner/framework/framework_table.h"
#include "runner/os/process/wait_status.h"
#include "runner/witness/model/invocation.h"
#include "runner/witness/output/output_tail.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// What a witness does for one framework, beyond the messages on its socket.
class SessionAdapter {
 public:
  struct Context {
    const pb::WorkerSpec& spec;
    const std::filesystem::path& scratch;  // The worker's own folder.
    Invocation& invocation;
    ProcessTree& tree;
    SessionLog& log;
    OutputTail& tail;
  };

  // The row that each framework's file defines; see RowOf.
  using Maker = std::unique_ptr<SessionAdapter> (*)(const Context&);
  template <typename Adapter>
  static std::unique_ptr<SessionAdapter> Make(const Context& context) {
    return std::make_unique<Adapter>(context);
  }

  static std::unique_ptr<SessionAdapter> For(const Context& context) {
    return RowFor<Maker>(context.spec.entry().framework())(context);
  }

  explicit SessionAdapter(const Context& context) : worker_(context) {}
  virtual ~SessionAdapter() = default;

  // Changes the invocation, and may write the files that it names. Throws std::system_error when
  // they cannot be written.
  virtual void Prepare() {}

  // The worker's first process is about to run.
  virtual void OnLaunch(TrackedProcess& /*first*/) {}

  // What the worker wrote to its stdout and stderr, cut anywhere.
  virtual void OnOutput(std::string_view bytes) {
    worker_.tail.HearWorker(bytes, *worker_.tree.Speaker());
  }

  // For a worker that has opened no session in time: why this process runs one all the same. Empty
  // if it does not.
  virtual std::string WhyUnheard(const pb::Process& /*snapshot*/) const { return ""; }

  // The first process has exited, and was not killed.
  virtual void OnExit(TrackedProcess& /*first*/, WaitStatus /*status*/) {}

 protected:
  const Context& Worker() const { return worker_; }

 private:
  Context worker_;
};

}  // namespace rankwatch
