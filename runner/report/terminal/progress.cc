#include "runner/report/terminal/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runner/report/model/test_outcome.h"
#include "runner/report/terminal/terminal.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
// The line is cut to fit; these keep it from wrapping in a window that has since been narrowed.
constexpr std::string_view kWrapOff = "\x1b[?7l";
constexpr std::string_view kWrapOn = "\x1b[?7h";

// Widths are counted in bytes, since no character has more columns than bytes. A long id loses its
// start, which tells least.
std::string StatusLine(const std::string& counts, std::span<const std::string> running,
                       size_t width) {
  constexpr std::string_view kCut = "...";
  if (running.empty()) return TextHead(counts, width);
  const std::string others = running.size() > 1 ? fmt::format(" +{}", running.size() - 1) : "";
  const size_t taken = counts.size() + 2 + others.size();
  if (taken + kCut.size() >= width) return TextHead(counts, width);
  std::string id = PrintableLine(running.front());
  if (taken + id.size() > width) id = std::string(kCut) + TextTail(id, width - taken - kCut.size());
  return fmt::format("{}  {}{}", counts, id, others);
}

}  // namespace

Progress::Progress(std::ostream& out, Style style, int terminal_columns)
    : out_(out), style_(style), columns_(std::max(terminal_columns, 0)) {}

void Progress::Print(std::string_view block) {
  if (!block.empty()) Scroll(block);
  out_.flush();
}

void Progress::PrintCommands(std::string_view lines) {
  Clear();
  out_ << lines;
}

void Progress::TestDone(const pb::TestResult& test, bool is_explained) {
  if (IsRed(test)) ++red_tests_;
  const bool notable = IsRed(test) || test.outcome() == pb::Outcome::flaky;
  if (columns_ == 0 || notable) Scroll(TestLine(test, style_, !is_explained));
}

void Progress::Update(size_t done, size_t total, std::span<const std::string> running,
                      double elapsed_s) {
  if (columns_ > 0) {
    const auto seconds = static_cast<long>(elapsed_s);
    std::string counts = fmt::format("[{}:{:02}] {}", seconds / 60, seconds % 60, done);
    counts += total > 0 ? fmt::format("/{} done", total) : " done";
    if (red_tests_ > 0) counts += fmt::format(", {} red", red_tests_);
    // Some terminals wrap as soon as the last column is written.
    std::string status = StatusLine(counts, running, columns_ - 1);
    if (status != status_) {
      status_ = std::move(status);
      Draw();
    }
  }
  out_.flush();
}

void Progress::Clear() {
  if (!status_.empty()) out_ << kEraseLine;
  status_.clear();
  out_.flush();
}

void Progress::Scroll(std::string_view lines) {
  if (!status_.empty()) out_ << kEraseLine;
  out_ << WithoutCommands(std::string(lines), style_);
  if (!lines.ends_with('\n')) out_ << '\n';
  if (!status_.empty()) Draw();
}

void Progress::Draw() { out_ << kEraseLine << kWrapOff << status_ << kWrapOn; }

}  // namespace rankwatch
