#include "runner/verdict/gpu/gpu_errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "runner/stack/traceback_reader.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// Each error by its text, its name in the runtime and its name in the driver.
constexpr auto kStickyErrors = std::to_array<const char*>({
    "an illegal memory access was encountered|cudaErrorIllegalAddress|CUDA_ERROR_ILLEGAL_ADDRESS",
    "an illegal instruction was encountered|cudaErrorIllegalInstruction|"
    "CUDA_ERROR_ILLEGAL_INSTRUCTION",
    "device-side assert triggered|cudaErrorAssert|CUDA_ERROR_ASSERT",
    "unspecified launch failure|cudaErrorLaunchFailure|CUDA_ERROR_LAUNCH_FAILED",
    "uncorrectable ECC error|cudaErrorECCUncorrectable|CUDA_ERROR_ECC_UNCORRECTABLE",
    "misaligned address|cudaErrorMisalignedAddress|CUDA_ERROR_MISALIGNED_ADDRESS",
    "the launch timed out and was terminated|cudaErrorLaunchTimeout|CUDA_ERROR_LAUNCH_TIMEOUT",
    "uncorrectable NVLink error",
    "hardware stack error",
    "invalid program counter",
    "Invalid access of peer GPU memory over nvlink|cudaErrorContained|CUDA_ERROR_CONTAINED",
    "operation not supported on global/shared address space|cudaErrorInvalidAddressSpace|"
    "CUDA_ERROR_INVALID_ADDRESS_SPACE",
    "tensor memory not completely freed|cudaErrorTensorMemoryLeak|CUDA_ERROR_TENSOR_MEMORY_LEAK",
    "cudaErrorExternalDevice|CUDA_ERROR_EXTERNAL_DEVICE",
    "cudaErrorMpsClientTerminated|CUDA_ERROR_MPS_CLIENT_TERMINATED",
});

bool TellsOfCudaError(const std::string& reason) {
  static const LazyRE2 kError = {
      R"((?i)\b(cuda|cublas|cudnn|cusolver|cusparse)[ _]?(runtime |driver )?(error|failure|status)|)"
      R"(\[CUDA\]|AcceleratorError|cudaSuccess)"};
  return RE2::PartialMatch(reason, *kError);
}

}  // namespace

std::string ReasonIn(const std::string& last_output, bool uncaught_exception) {
  static const LazyRE2 kNoise = {
      R"((?m)^(.* NCCL (WARN|INFO) .*|-{60,}\nMPI_ABORT (.*\n)*?-{60,})$)"};
  // Some lines go on from the one before.
  static const LazyRE2 kLast = {R"(([^\n]+(\n( \.\. |\s*Last error:|nccl\w+: )[^\n]*)*)\s*$)"};
  // PyTorch follows an error with advice.
  static const LazyRE2 kAdvice = {
      R"((?m)^(Search for `cuda|CUDA kernel errors might|For debugging consider|Compile with `TORCH_USE).*$)"};
  std::string words = last_output;
  RE2::GlobalReplace(&words, *kNoise, "");
  RE2::GlobalReplace(&words, *kAdvice, "");
  if (uncaught_exception) {
    const size_t what = words.rfind("what():");
    const size_t thrown = words.rfind("terminate called");
    const bool is_its = what != std::string::npos && (thrown == std::string::npos || thrown < what);
    return is_its ? words.substr(what + std::string_view("what():").size()) : "";
  }
  // Warnings from the interpreter's shutdown, or from the CUDA driver, may follow the exception.
  const LogPrefixes none;
  const std::vector<TracebackReader::Reading> readings =
      TracebackReader(none).Read(last_output + "\n");
  if (!readings.empty() && IsUncaught(readings.back().traceback))
    return ReasonOf(readings.back().traceback);
  static const LazyRE2 kRank = {R"((?m)^\[rank\d+\]: ?)"};
  RE2::GlobalReplace(&words, *kRank, "");
  std::string last;
  RE2::PartialMatch(words, *kLast, &last);
  return last;
}

std::string ReasonOf(const pb::TestFailed& failure) {
  const bool is_a_status = failure.message().starts_with("exited with status");
  if (is_a_status) return ReasonIn(failure.details(), false);
  std::string reason = failure.message();
  for (const pb::PythonException& cause : failure.causes()) reason += "\n" + ExceptionText(cause);
  return reason;
}

std::string ReasonOf(const pb::Traceback& traceback) {
  std::string reason;
  for (const pb::PythonException& exception : traceback.chain()) {
    if (!reason.empty() || &exception == &FirstException(traceback))
      reason += ExceptionText(exception) + "\n";
  }
  return reason;
}

std::string ActualErrorIn(const std::string& reason) {
  static const LazyRE2 kOfPython = {"^(AssertionError|assert |Failed: )"};
  static const LazyRE2 kOfGoogleTest = {
      R"((?m)^(Expected equality of these values:|Expected: |Value of: |Death test: |)"
      R"(The difference between |Actual function call count |Unexpected mock function call|)"
      R"(.* evaluates to false))"};
  static const LazyRE2 kActual = {
      R"((?:\bWhich is|\bActual|, actual): (.*)|(C\+\+ exception with description .*))"};
  if (RE2::PartialMatch(reason, *kOfPython)) return "";
  if (!RE2::PartialMatch(reason, *kOfGoogleTest)) return reason;
  std::string actual;
  re2::StringPiece rest(reason);
  for (std::string value, thrown; RE2::FindAndConsume(&rest, *kActual, &value, &thrown);)
    actual += fmt::format("{}{}\n", value, thrown);
  return actual;
}

std::string StickyCudaErrorIn(const std::string& reason) {
  static const RE2 kSticky(fmt::format("({})", fmt::join(kStickyErrors, "|")));
  std::string phrase;
  RE2::PartialMatch(reason, kSticky, &phrase);
  // Sanitizers speak of misaligned addresses too.
  return phrase == "misaligned address" && !TellsOfCudaError(reason) ? "" : phrase;
}

bool IsSameStickyError(const std::string& one, const std::string& other) {
  return std::ranges::any_of(kStickyErrors, [&](std::string_view words) {
    return words.find(one) != std::string_view::npos && words.find(other) != std::string_view::npos;
  });
}

bool IsExecutionFailure(const std::string& reason) {
  static const LazyRE2 kFailure = {R"(\bCU(BLAS|DNN|SOLVER|SPARSE)_STATUS_EXECUTION_FAILED)"};
  return RE2::PartialMatch(reason, *kFailure);
}

std::string GpuOomIn(const std::string& reason) {
  constexpr size_t kLongest = 500;
  static const LazyRE2 kOom = {
      R"((\S.*)?((?i:cuda).{0,200}out of memory|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY|)"
      R"(CU(BLAS|DNN)_STATUS_ALLOC_FAILED|)"
      // Those of vLLM, SGLang, CuPy and JAX.
      R"(Free memory on device .* is less than desired GPU memory|No available memory for the cache blocks|)"
      R"(larger than the available KV cache memory|Not enough memory\..*mem.fraction.static|)"
      R"(Out of memory allocating [\d,]+ bytes|RESOURCE_EXHAUSTED: Out of memory).*)"};
  re2::StringPiece line;
  kOom->Match(reason, 0, reason.size(), RE2::UNANCHORED, &line, 1);
  return TextHead({line.data(), line.size()}, kLongest);
}

bool NamesGpu(const std::string& reason) {
  static const LazyRE2 kGpu = {R"((?i)cuda|cublas|cudnn|cupy|\bGPU memory|mem.fraction.static)"};
  return RE2::PartialMatch(reason, *kGpu);
}

std::optional<NcclResult> NcclResultIn(const std::string& reason) {
  // By their value in ncclResult_t, from 1.
  constexpr auto kResults = std::to_array<std::pair<const char*, const char*>>({
      {"ncclUnhandledCudaError", "unhandled cuda error"},
      {"ncclSystemError", "unhandled system error"},
      {"ncclInternalError", "internal error"},
      {"ncclInvalidArgument", "invalid argument"},
      {"ncclInvalidUsage", "invalid usage"},
      {"ncclRemoteError", "remote process exited or there was a network error"},
  });
  for (int code = 1; const auto& [name, text] : kResults) {
    const std::string pattern = fmt::format(
        R"({0}|{1} \(run with NCCL_DEBUG|(?i:nccl).*({1}|\b(error|code|returned|result)[ :=]+{2}\b))",
        name, text, code);
    if (RE2::PartialMatch(reason, pattern)) return NcclResult{code, text};
    ++code;
  }
  constexpr int kTimeout = 8;
  if (reason.find("ncclTimeout") != std::string::npos) return NcclResult{kTimeout, "timeout"};
  return std::nullopt;
}

}  // namespace rankwatch
