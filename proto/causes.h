// The traits of each cause. A new one is a value in report.proto, a row here, and the rule that
// finds it.
#pragma once

#include <array>
#include <string_view>

#include "proto/report.pb.h"

namespace rankwatch {

struct CauseInfo {
  enum class Kind {
    kFailure,   // Of a process: a death, or an error of a GPU or of NCCL.
    kHang,      // Processes that wait.
    kEndOfRun,  // It befell the run from outside.
    kLeak,      // Nothing died, and no test is touched.
  };

  // Whether another process's death brings it about. Peers abort, exit, hang and are killed, but
  // they do not as a rule divide by zero.
  enum class Provoked { kNever, kInCommunication, kOften, kAlways };

  // The part of the stacks that tells one bug from another.
  enum class SignatureFrom {
    kCrashSite,  // The thread's innermost functions.
    kWaitSite,   // The same, or less of them if the thread was running or communicating.
    kRecursion,  // The functions that recur.
    kSender,     // Those of whoever sent the signal.
  };

  // No column has a default, so a row that lacks one does not compile.
  constexpr CauseInfo(pb::Cause::Value its_cause, std::string_view its_title,
                      std::string_view its_heading, Kind its_kind, Provoked provoked,
                      SignatureFrom signature)
      : cause(its_cause),
        title(its_title),
        heading(its_heading),
        kind(its_kind),
        provoked_by_peers(provoked),
        signature_from(signature) {}

  pb::Cause::Value cause;
  std::string_view title;    // In report.html.
  std::string_view heading;  // Opens an error in the terminal.
  Kind kind;
  Provoked provoked_by_peers;
  SignatureFrom signature_from;
};

inline constexpr auto kCauses = [] {
  using enum CauseInfo::Kind;
  using enum CauseInfo::Provoked;
  using enum CauseInfo::SignatureFrom;
  return std::to_array<CauseInfo>({
      {pb::Cause::unknown, "Death of unknown cause", "CRASHED", kFailure, kOften, kCrashSite},
      {pb::Cause::segfault, "Segmentation fault", "CRASHED", kFailure, kInCommunication,
       kCrashSite},
      {pb::Cause::stack_overflow, "Stack overflow", "CRASHED", kFailure, kNever, kRecursion},
      {pb::Cause::bus_error, "Bus error", "CRASHED", kFailure, kInCommunication, kCrashSite},
      {pb::Cause::illegal_instruction, "Illegal instruction", "CRASHED", kFailure, kNever,
       kCrashSite},
      {pb::Cause::arithmetic_error, "Arithmetic error", "CRASHED", kFailure, kNever, kCrashSite},
      {pb::Cause::abort, "Abort", "CRASHED", kFailure, kOften, kCrashSite},
      {pb::Cause::uncaught_exception, "Uncaught C++ exception", "CRASHED", kFailure, kOften,
       kCrashSite},
      {pb::Cause::host_oom, "Out of host memory", "CRASHED", kFailure, kNever, kWaitSite},
      {pb::Cause::killed, "Killed by a signal", "CRASHED", kFailure, kOften, kSender},
      {pb::Cause::parent_death_signal, "Parent-death signal", "CRASHED", kFailure, kAlways,
       kWaitSite},
      {pb::Cause::broken_pipe, "Broken pipe", "CRASHED", kFailure, kAlways, kCrashSite},
      {pb::Cause::resource_limit, "Resource limit exceeded", "CRASHED", kFailure, kNever,
       kWaitSite},
      {pb::Cause::early_exit, "Early exit", "CRASHED", kFailure, kOften, kCrashSite},
      {pb::Cause::mpi_abort, "MPI_Abort", "CRASHED", kFailure, kAlways, kWaitSite},
      {pb::Cause::loader_error, "Dynamic loader error", "CRASHED", kFailure, kNever, kCrashSite},
      {pb::Cause::hang, "Hang", "TIMED OUT", kHang, kOften, kWaitSite},
      {pb::Cause::rank_failed, "A rank left its peers waiting", "FAILED", kHang, kOften,
       kCrashSite},
      {pb::Cause::launcher_kill, "Run ended from outside", "INTERRUPTED", kEndOfRun, kOften,
       kCrashSite},
      {pb::Cause::lost_agent, "Lost agent", "INTERRUPTED", kEndOfRun, kOften, kCrashSite},
      {pb::Cause::leaked_process, "Leaked process", "CRASHED", kLeak, kOften, kCrashSite},
      {pb::Cause::collective_mismatch, "Mismatched collectives", "MISMATCH", kHang, kOften,
       kCrashSite},
      {pb::Cause::gpu_fault, "GPU fault", "GPU FAULT", kFailure, kNever, kCrashSite},
      {pb::Cause::gpu_oom, "Out of GPU memory", "GPU OOM", kFailure, kNever, kCrashSite},
      {pb::Cause::nccl_error, "NCCL error", "NCCL ERROR", kFailure, kOften, kCrashSite},
      {pb::Cause::python_exception, "Python exception", "EXCEPTION", kFailure, kOften, kCrashSite},
  });
}();

static_assert(
    [] {
      int value = 0;
      for (const CauseInfo& row : kCauses) {
        if (row.cause != value++) return false;
      }
      return value == pb::Cause::Value_ARRAYSIZE;
    }(),
    "kCauses needs one row for each value of pb::Cause, in their order");

// A value that only a later release knows gets the row of `unknown`.
inline const CauseInfo& InfoOf(pb::Cause::Value cause) {
  return kCauses.at(pb::Cause::Value_IsValid(cause) ? cause : pb::Cause::unknown);
}

}  // namespace rankwatch
