#include "runner/witness/sessions/worker_output.h"

#include <unistd.h>

#include <array>
#include <ranges>

namespace rankwatch {

WorkerOutput::WorkerOutput(Fd pipe, const pb::WorkerSpec& spec, ProcessTree& tree, SessionLog& log,
                           WorkerLink& link, OutputTail& tail)
    : pipe_(std::move(pipe)), tree_(tree), log_(log), link_(link), tail_(tail) {
  if (spec.entry().framework() == pb::Framework::gtest && !spec.listing() && !UsesListener(spec)) {
    gtest_.emplace(spec, *tree.First(), log);
  }
}

void WorkerOutput::Drain() {
  constexpr int kMostReads = 16;  // 1 MiB, the most that a pipe can be made to hold.
  std::array<char, 65536> buffer;
  for (int reads = 0; pipe_ && reads < kMostReads; ++reads) {
    const ssize_t got = read(pipe_.Get(), buffer.data(), buffer.size());
    if (got == 0) pipe_.Close();
    if (got <= 0) return;
    link_.Drain();  // A test is announced before it prints.
    Hear({buffer.data(), static_cast<size_t>(got)});
    if (static_cast<size_t>(got) < buffer.size()) return;
  }
}

ProcessRef WorkerOutput::Speaker() const {
  for (const auto& session : log_.Living() | std::views::reverse) {
    const ProcessRef process = tree_.Find(session->pid);
    if (process && !session->test.empty()) return process;
  }
  return tree_.First();
}

void WorkerOutput::Hear(std::string_view bytes) {
  tail_.PassOn(bytes);
  if (!gtest_) return tail_.HearWorker(bytes, *Speaker());
  // Each test's lines are passed on before the line that ends it is acted on.
  while (!bytes.empty()) {
    const size_t mark = bytes.find("] ");
    const size_t line_end = mark == std::string_view::npos ? mark : bytes.find('\n', mark);
    const std::string_view piece = bytes.substr(0, std::min(line_end, bytes.size()) + 1);
    bytes.remove_prefix(piece.size());
    tail_.HearWorker(piece, *tree_.First());
    const std::string lines(gtest_text_.Append(piece));
    for (size_t start = 0, end = 0; start < lines.size(); start = end) {
      end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
      if (gtest_->Read(std::string_view(lines).substr(start, end - start))) {
        tail_.Worker().ForgetTail();
      }
    }
  }
}

}  // namespace rankwatch
