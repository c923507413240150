// The process's own standard streams, which may be closed, full or without a reader.
#pragma once
#include <string_view>

namespace rankwatch {

// Call first in main. From then on no file gets the number of a closed stream, a write to a closed
// pipe or past `ulimit -f` fails and does not kill, and std::cout remembers why it failed. None of
// that passes to a program that is executed.
void GuardStandardStreams();

// Past the buffer of std::cout, and from any thread. It blocks, and is false once a write has
// failed.
bool WriteStandardOutput(std::string_view bytes);

// Whether standard output is closed, has lost its reader or has failed a write. It stays so.
bool IsStandardOutputBroken();

// Flushes std::cout. Throws, with the cause, if a write has ever failed or the stream has been
// found broken.
void FlushStandardOutput();

}  // namespace rankwatch
