// The errors of CUDA and NCCL, as programs word them. Words alone never decide a cause.
#pragma once

#include <optional>
#include <string>

#include "proto/journal.pb.h"

namespace rankwatch {

// What a process gave as its reason for ending: an uncaught exception's text, or else its last
// line. NCCL's own log and MPI_Abort's banner are not part of it.
std::string ReasonIn(const std::string& last_output, bool uncaught_exception);

// The same for a failure: its exception, or else the end of its details.
std::string ReasonOf(const pb::TestFailed& failure);

// The same for a traceback: its exceptions, from the first.
std::string ReasonOf(const pb::Traceback& traceback);

// The part of a reason that tells what happened. An assertion may quote any text: Python's leaves
// nothing, and GoogleTest's its actual values.
std::string ActualErrorIn(const std::string& reason);

// The phrase of an error after which a CUDA context is useless, such as "an illegal memory access
// was encountered". Empty if there is none.
std::string StickyCudaErrorIn(const std::string& reason);

// Whether two such phrases are words for one error.
bool IsSameStickyError(const std::string& one, const std::string& other);

// Whether it is the vague failure that cuBLAS, cuDNN and their like give in a broken context.
bool IsExecutionFailure(const std::string& reason);

// The line that says that device memory ran out. Empty if there is none.
std::string GpuOomIn(const std::string& reason);

// Whether it says itself that it comes from a GPU. Engines word a lack of memory alike on a CPU.
bool NamesGpu(const std::string& reason);

struct NcclResult {
  int code = 0;
  std::string text;  // As ncclGetErrorString begins it.
};
std::optional<NcclResult> NcclResultIn(const std::string& reason);

}  // namespace rankwatch
