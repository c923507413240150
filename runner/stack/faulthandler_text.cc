#include "runner/stack/faulthandler_text.h"

#include <re2/re2.h>

#include <map>
#include <sstream>

#include "runner/stack/depth.h"

namespace rankwatch {

std::optional<FaulthandlerDump> ParseFaulthandlerDump(std::string_view text) {
  static const std::map<std::string, std::string> kSignals = {
      {"Segmentation fault", "SIGSEGV"},
      {"Aborted", "SIGABRT"},
      {"Bus error", "SIGBUS"},
      {"Illegal instruction", "SIGILL"},
      {"Floating point exception", "SIGFPE"},
      {"Floating-point exception", "SIGFPE"}};
  static const LazyRE2 kHeading = {"Fatal Python error: (.*)"};
  static const LazyRE2 kThread = {R"(^(Current thread|Thread) 0x([0-9a-f]+))"};
  static const LazyRE2 kFrame = {R"re(^  File "(.*)", line (\d+) in (.*))re"};
  std::optional<FaulthandlerDump> dump;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::string words;
    std::string file;
    std::uint64_t pointer = 0;
    int number = 0;
    if (RE2::PartialMatch(line, *kHeading, &words) && kSignals.contains(words)) {
      dump = FaulthandlerDump{.signal = kSignals.at(words)};
    } else if (dump && RE2::PartialMatch(line, *kThread, &words, RE2::Hex(&pointer))) {
      if (words != "Thread") dump->current = dump->threads.size();
      dump->threads.emplace_back().set_thread_pointer(pointer);
    } else if (dump && line.starts_with("Stack (most recent call first)")) {
      // With no GIL, only the current thread is shown.
      dump->current = dump->threads.size();
      dump->threads.emplace_back();
    } else if (dump && !dump->threads.empty() &&
               RE2::FullMatch(line, *kFrame, &file, &number, &words)) {
      pb::Frame& frame = *dump->threads.back().add_python_stack();
      frame.set_function(words);
      frame.set_file(file);
      frame.set_line(number);
    } else if (dump && !dump->threads.empty() && line == "  ...") {
      MarkCut(*dump->threads.back().mutable_python_stack());
    }
  }
  return dump;
}

std::string WithoutFaulthandlerDumps(std::string text) {
  static const LazyRE2 kDump = {
      R"(Fatal Python error: (Segm|Abor|Bus|Ille|Float).*\n)"
      R"((\n|(Current thread|Thread 0x|Stack \(most|<Cannot show|Extension modules:|  ).*\n?)*)"};
  RE2::GlobalReplace(&text, *kDump, "");
  return text;
}

}  // namespace rankwatch
