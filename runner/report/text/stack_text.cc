#include "runner/report/text/stack_text.h"

#include <fmt/format.h>

#include <span>
#include <vector>

#include "runner/report/text/block.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string_view WithoutParameters(std::string_view function) {
  std::string_view name = function;
  if (name.ends_with(") const")) name.remove_suffix(std::string_view(" const").size());
  if (!name.ends_with(')') || name.ends_with("operator()")) return function;
  int depth = 0;
  for (size_t index = name.size() - 1; index > 0; --index) {
    if (name[index] == ')') ++depth;
    if (name[index] == '(' && --depth == 0) return name.substr(0, index);
  }
  return function;
}

std::string Place(std::string_view file, int line) {
  return line > 0 ? fmt::format("{}:{}", file, line) : std::string(file);
}

std::string Address(const pb::Frame& frame) {
  return frame.module().empty() ? "??" : fmt::format("{}+{:#x}", frame.module(), frame.offset());
}

std::string ShortFrame(const pb::Frame& frame) {
  constexpr size_t kLongestName = 100;
  if (frame.function().empty()) return Address(frame);
  const std::string name = Headline(WithoutParameters(frame.function()), kLongestName);
  const std::string place =
      frame.file().empty() ? frame.module() : Place(BaseName(frame.file()), frame.line());
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::string FullFrame(const pb::Frame& frame) {
  std::string text = frame.function().empty() ? Address(frame) : frame.function();
  if (!frame.file().empty()) text += " at " + Place(frame.file(), frame.line());
  if (!frame.function().empty() && !frame.module().empty()) text += " in " + frame.module();
  return PrintableLine(text);
}

// The first `length` frames, `rounds` times in a row.
struct Cycle {
  size_t length = 1;
  size_t rounds = 1;
};

// The shortest cycle worth folding that `frames` starts with, or its first frame once.
Cycle LeadingCycle(std::span<const std::string> frames) {
  constexpr size_t kLongestCycle = 32;
  constexpr size_t kFewestRounds = 4;
  for (size_t length = 1; length <= kLongestCycle; ++length) {
    size_t end = length;
    while (end < frames.size() && frames[end] == frames[end - length]) ++end;
    if (end / length >= kFewestRounds) return {length, end / length};
  }
  return {};
}

std::string StackText(std::string_view title, const Frames& stack) {
  if (stack.empty()) return "";
  std::vector<std::string> frames;
  for (const pb::Frame& frame : stack) frames.push_back(FullFrame(frame));
  std::string text = fmt::format("{}\n", title);
  for (size_t first = 0; first < frames.size();) {
    const Cycle cycle = LeadingCycle(std::span(frames).subspan(first));
    for (size_t index = first; index < first + cycle.length; ++index) {
      text += fmt::format("  #{:<3} {}\n", index, frames[index]);
    }
    if (cycle.rounds > 1) {
      text += fmt::format("       … the {} above, {} more times\n",
                          cycle.length == 1 ? "frame" : Counted(cycle.length, "frame"),
                          cycle.rounds - 1);
    }
    first += cycle.length * cycle.rounds;
  }
  return text;
}

}  // namespace

std::string WhereText(const Frames& frames) {
  std::vector<std::string> parts;
  for (const pb::Frame& frame : frames) parts.push_back(PrintableLine(ShortFrame(frame)));
  const std::string line = Joined(parts, " ← ");
  return FitsInRow(line) ? line : Joined(parts, "\n← ");
}

std::string StacksText(const Frames& native_stack, const Frames& python_stack) {
  return StackText("native stack", native_stack) + StackText("Python stack", python_stack);
}

}  // namespace rankwatch
