#include "runner/witness/sessions/worker_output.h"

#include <unistd.h>

#include <array>

namespace rankwatch {

void WorkerOutput::Drain() {
  constexpr int kMostReads = 16;  // 1 MiB, the most that a pipe can be made to hold.
  std::array<char, 65536> buffer;
  for (int reads = 0; pipe_ && reads < kMostReads; ++reads) {
    const ssize_t got = read(pipe_.Get(), buffer.data(), buffer.size());
    if (got == 0) pipe_.Close();
    if (got <= 0) return;
    link_.Drain();  // A test is announced before it prints.
    const std::string_view bytes(buffer.data(), got);
    tail_.PassOn(bytes);
    adapter_.OnOutput(bytes);
    if (bytes.size() < buffer.size()) return;
  }
}

}  // namespace rankwatch
