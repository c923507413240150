// Whose code a frame is: the user's, the runtime's, or a library that ranks communicate through.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"

namespace rankwatch {

using Stack = google::protobuf::RepeatedPtrField<pb::Frame>;

// A frame's function without its parameters; "module+0x1f" when it has no name.
std::string ShortName(const pb::Frame& frame);

// Whether any frame's short name is matched whole by `pattern`, a regular expression.
bool HasFunction(const Stack& stack, const std::string& pattern);

// `module` is a file name without its folder.
bool IsDynamicLoader(std::string_view module);

// Whether it is the interpreter, or its library.
bool IsPythonModule(std::string_view module);

// Whether the interpreter is among its modules.
bool RunsPython(const pb::Process& process);

// Whether it runs Python, by its modules or its command, and no thread has a Python stack.
bool LacksPythonStacks(const pb::Process& process);

// The index of the frame at which a stack enters MPI, NCCL, Gloo or their transports.
std::optional<int> CommunicationEntry(const Stack& stack);

// Its name as users write it: MPI_Barrier, not PMPI_Barrier. Empty outside communication.
std::string CommunicationCall(const Stack& stack);

// The index of the frame at which a stack enters CUDA's driver.
std::optional<int> CudaEntry(const Stack& stack);

// The function that a child of multiprocessing was started for; null in any other stack.
const pb::Frame* MultiprocessingTarget(const Stack& python_stack);

// The innermost stretch of the user's own native frames: after the C and C++ runtimes, and before
// the interpreter or the test framework that called them.
std::vector<pb::Frame> OwnNativeFrames(const Stack& stack);

// The Python frames inside the test: neither the framework's nor those that start a thread or
// process.
std::vector<pb::Frame> OwnPythonFrames(const Stack& stack);

// By its path.
bool IsStandardLibrary(const pb::Frame& python_frame);

// Whether it is the standard library's, or that of a package that only waits on its caller's
// behalf, such as an HTTP client or torch.distributed.
bool IsWaitingLibrary(const pb::Frame& python_frame);

// A waiting thread's native stack without the frames of such libraries.
Stack WithoutWaitingLibraries(const pb::Thread& thread);

// The function of torch.distributed that the stack ends in, such as all_reduce. Empty if none.
std::string TorchCollective(const Stack& python_stack);

// Whether it is in a loop that spins on an engine's queue.
bool ReadsQueue(const Stack& python_stack);

// Gives each thread of `process` its stack from `python`. Those that match none are added.
// The limits of depth.h apply.
void AddPythonStacks(const std::vector<pb::Thread>& python, pb::Process& process);

}  // namespace rankwatch
