#include "runner/stack/traceback_reader.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "runner/stack/depth.h"
#include "runner/stack/frames.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

constexpr std::string_view kTracebackHeading = "Traceback (most recent call last):";
constexpr size_t kLongestTracebackLine = 2000;
constexpr int kMostChained = 8;

// Times and counters differ from line to line.
bool IsAlike(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](unsigned char a, unsigned char b) {
    return a == b || (std::isdigit(a) && std::isdigit(b));
  });
}

// An empty line may have lost the blank at the end of its lead.
std::string_view LeadIn(std::string_view line, std::string_view lead) {
  return line.substr(0, line.size() + 1 == lead.size() ? line.size() : lead.size());
}

void AddLine(pb::Traceback& traceback, std::string_view line) {
  constexpr size_t kLongestText = 16 * 1024UL;
  std::string& text = *traceback.mutable_text();
  text.append(TextHead(line, kLongestTracebackLine)).push_back('\n');
  if (text.size() > 2 * kLongestText) text = text.substr(text.find('\n', kLongestText) + 1);
}

// The frames of `copies` tracebacks, each once. Empty if they are not the same.
std::vector<pb::Frame> Untangled(const std::vector<pb::Frame>& frames, int copies) {
  std::map<std::pair<std::string, int>, int> counts;
  std::vector<pb::Frame> once;
  for (const pb::Frame& frame : frames) {
    if (++counts[{frame.file(), frame.line()}] == 1) once.push_back(frame);
  }
  const auto in_each = [&](const auto& count) { return count.second % copies == 0; };
  return std::ranges::all_of(counts, in_each) ? once : std::vector<pb::Frame>();
}

void SetStack(pb::PythonException& exception, const std::vector<pb::Frame>& outermost_first) {
  Stack& stack = *exception.mutable_stack();
  stack.Assign(outermost_first.rbegin(), outermost_first.rend());
  // The outermost frame tells who caught it.
  if (stack.size() > kMostFramesKept)
    stack.DeleteSubrange(kMostFramesKept - 1, stack.size() - kMostFramesKept);
}

// A log's line may look like an exception, as "INFO: started" and "Loading: 5%" do.
bool NamesException(const std::string& type, const pb::Traceback& so_far) {
  static const LazyRE2 kUsual = {
      R"(.*(Error|Exception|Exit|Interrupt|Warning|Iteration|Group|Failure|Failed|Timeout)|.*\w\.\w+|([A-Z][a-z\d]+){2,})"};
  const std::string_view text = so_far.text();
  constexpr size_t kLastFrame = 400;
  return RE2::FullMatch(type, *kUsual) ||
         text.find(type, text.size() - std::min(text.size(), kLastFrame)) != std::string::npos;
}

}  // namespace

std::vector<TracebackReader::Reading> TracebackReader::Read(std::string_view lines) {
  while (!lines.empty()) {
    // Nearly all output has none, and is passed over in one step.
    if (open_.empty()) {
      const size_t heading = lines.find(kTracebackHeading);
      if (heading == std::string_view::npos) {
        // The next heading may be introduced by the last of these.
        lines.remove_prefix(lines.rfind('\n', lines.size() - 2) + 1);
        if (lines.starts_with("Exception ") || lines.ends_with(":\n"))
          ReadLine(lines.substr(0, lines.find('\n')));
        break;
      }
      size_t start = lines.rfind('\n', heading);
      if (start != std::string_view::npos && start > 0) start = lines.rfind('\n', start - 1);
      lines.remove_prefix(start + 1);
      ReadLine(lines.substr(0, lines.find('\n')));  // The line before may say whose it is.
      lines.remove_prefix(std::min(lines.find('\n'), lines.size() - 1) + 1);
      if (lines.empty()) break;
    }
    ReadLine(lines.substr(0, lines.find('\n')));
    lines.remove_prefix(std::min(lines.find('\n'), lines.size() - 1) + 1);
  }
  std::vector<Reading> readings = std::exchange(closed_, {});
  for (Open& open : open_) {
    if (std::exchange(open.changed, false)) readings.push_back(open.reading);
  }
  std::ranges::sort(readings, {}, [](const Reading& one) { return one.traceback.number(); });
  return readings;
}

void TracebackReader::ReadLine(std::string_view whole) {
  // How torch.multiprocessing and MultiProcessTestCase introduce a child's traceback.
  static const LazyRE2 kQuotation = {
      R"(Process (\d+) (?:terminated with the following error|exited with error code \d+ and exception):$)"};
  constexpr size_t kMostOpen = 64;
  constexpr int kMostIdleLines = 200;
  if (whole.ends_with('\r')) whole.remove_suffix(1);
  const std::string plain = WithoutColours(TextHead(whole, 2 * kLongestTracebackLine));
  std::string_view line = plain;
  const LogPrefix prefix = prefixes_.Take(line);
  const std::optional<int> quoted_rank = quoted_rank_;
  if (line.ends_with(kTracebackHeading)) {
    ReadHeading(prefix, line.substr(0, line.size() - kTracebackHeading.size()), plain);
  } else if (Open* open = ReadFrame(prefix, line) ? nullptr : OwnerOf(prefix, line)) {
    const std::string_view body = line.substr(LeadIn(line, open->lead).size());
    open->in_frames || open->owed > 0 ? ReadException(*open, body) : ReadMessage(*open, body);
  }
  if (quoted_rank) quoted_rank_.reset();
  follows_aside_ =
      line.starts_with("Exception in thread ") || line.starts_with("Exception ignored ");
  if (int rank = 0; line.ends_with(':') && RE2::PartialMatch(plain, *kQuotation, &rank))
    quoted_rank_ = rank;
  for (auto open = open_.begin(); open != open_.end();) {
    if (++open->idle_lines <= kMostIdleLines && open_.size() <= kMostOpen) {
      ++open;
      continue;
    }
    if (open->changed) closed_.push_back(std::move(open->reading));
    open = open_.erase(open);
  }
}

void TracebackReader::ReadHeading(const LogPrefix& prefix, std::string_view lead,
                                  std::string_view whole) {
  static const LazyRE2 kBelowError = {R"(\b(WARN|WARNING|INFO|DEBUG)\b|\[[WIV]\]|\b[WI]\d{4} )"};
  for (Open& open : open_ | std::views::reverse) {
    if (open.follows != prefix) continue;
    if (!open.in_frames && open.link != Link::kNone) {
      open.in_frames = true;
      open.frames.clear();
      open.idle_lines = 0;
      return AddLine(open.reading.traceback, kTracebackHeading);
    }
    if (open.in_frames && open.lead == lead && open.idle_lines < kMostChained) {
      ++open.interleaved;
      return;
    }
  }
  Open& open = open_.emplace_back(Open{{.prefix = prefix}, prefix, std::string(lead)});
  pb::Traceback& traceback = open.reading.traceback;
  traceback.set_number(++last_number_);
  traceback.set_prefixed(!prefix.Empty());
  traceback.set_below_error(RE2::PartialMatch({whole.data(), whole.size()}, *kBelowError));
  traceback.set_quoted(quoted_rank_.has_value());
  traceback.set_aside(follows_aside_);
  if (quoted_rank_) traceback.set_rank(*quoted_rank_);
  AddLine(traceback, kTracebackHeading);
}

bool TracebackReader::ReadFrame(const LogPrefix& prefix, std::string_view line) {
  static const LazyRE2 kFrame = {R"re((.*?)  File "(.*)", line (\d+)(?:, in (.*))?)re"};
  constexpr size_t kMostFrames = 4096;
  std::string lead;
  pb::Frame frame;
  int number = 0;
  if (line.find("  File \"") == std::string_view::npos ||
      !RE2::FullMatch({line.data(), line.size()}, *kFrame, &lead, frame.mutable_file(), &number,
                      frame.mutable_function()))
    return false;
  frame.set_line(number);
  const auto fit = [&](const Open& open) {
    if (!open.in_frames && open.owed == 0) return 0;
    if (open.follows == prefix && open.lead == lead) return 4;
    if (open.follows == prefix && open.frames.empty()) return IsAlike(open.lead, lead) ? 3 : 2;
    if (open.follows == prefix) return IsAlike(open.lead, lead) ? 2 : 0;
    return static_cast<int>(prefix.Empty() && open.frames.empty());
  };
  const auto newest_first = open_ | std::views::reverse;
  const auto open = std::ranges::max_element(newest_first, {}, fit);
  if (open == newest_first.end() || fit(*open) == 0) return true;
  open->follows = prefix;
  open->lead = lead;
  open->idle_lines = 0;
  if (open->frames.size() < kMostFrames) open->frames.push_back(std::move(frame));
  AddLine(open->reading.traceback, line.substr(lead.size()));
  return true;
}

TracebackReader::Open* TracebackReader::OwnerOf(const LogPrefix& prefix, std::string_view line) {
  Open* best = nullptr;
  std::tuple<size_t, bool, bool> best_fit;
  for (Open& open : open_) {
    const std::string_view own = LeadIn(line, open.lead);
    const std::string_view lead = std::string_view(open.lead).substr(0, own.size());
    const bool of_group = open.link == Link::kMember;
    if (open.follows != prefix || open.frames.empty() || own.size() + 1 < open.lead.size() ||
        (!IsAlike(own, lead) && !of_group))
      continue;
    const std::tuple fit(lead.size(), own == lead, open.in_frames);
    if (!best || fit >= best_fit) std::tie(best, best_fit) = std::tuple(&open, fit);
  }
  return best;
}

void TracebackReader::ReadException(Open& open, std::string_view body) {
  static const LazyRE2 kException = {R"(([A-Za-z_][\w.<>]*)(?:: ?(.*))?)"};
  pb::Traceback& traceback = open.reading.traceback;
  if (body.starts_with("  ")) return AddLine(traceback, body);
  pb::PythonException exception;
  if (!RE2::FullMatch(TextHead(body, kLongestTracebackLine), *kException, exception.mutable_type(),
                      exception.mutable_message()) ||
      !NamesException(exception.type(), traceback))
    return;
  AddLine(traceback, body);
  open.idle_lines = 0;
  open.changed = true;
  auto& chain = *traceback.mutable_chain();
  if (!open.in_frames) {
    // Which frames are whose cannot be told, unless all have the same.
    pb::PythonException& first = *chain.rbegin();
    if (--open.owed > 0 && exception.type() == first.type()) return;
    const bool same = exception.type() == first.type();
    return SetStack(first,
                    same ? Untangled(open.frames, open.interleaved + 1) : decltype(open.frames)());
  }
  SetStack(exception, open.interleaved > 0 ? Untangled(open.frames, 1) : open.frames);
  exception.set_while_handling(open.link == Link::kContext);
  if (chain.size() == kMostChained) chain.DeleteSubrange(1, 1);
  *chain.Add() = exception;
  // The first member of a group is what went wrong.
  if (open.link == Link::kMember)
    std::rotate(chain.pointer_begin(), chain.pointer_end() - 1, chain.pointer_end());
  open.in_frames = false;
  open.owed = open.interleaved;
  open.message_lines = 0;
  open.link = exception.type().ends_with("ExceptionGroup") ? Link::kMember : Link::kNone;
}

void TracebackReader::ReadMessage(Open& open, std::string_view body) {
  constexpr int kMostLines = 8;
  pb::Traceback& traceback = open.reading.traceback;
  if (body.empty() || open.link != Link::kNone) return;
  if (body.starts_with("The above exception was the direct cause")) open.link = Link::kCause;
  if (body.starts_with("During handling of the above exception")) open.link = Link::kContext;
  if (open.link != Link::kNone) {
    open.interleaved = 0;
    return AddLine(traceback, body);
  }
  // With no lead, only an indented line is known to go on with the message.
  std::string& message = *traceback.mutable_chain()->rbegin()->mutable_message();
  if (open.lead.empty() && !body.starts_with(' ') && !message.empty())
    open.message_lines = kMostLines;
  if (open.message_lines++ >= kMostLines) return;
  message += (message.empty() ? "" : "\n") + TextHead(body, kLongestTracebackLine);
  AddLine(traceback, body);
  open.changed = true;
}

const pb::PythonException& FirstException(const pb::Traceback& traceback) {
  static const LazyRE2 kSteering = {
      "(Key|Index|Attribute|Import|ModuleNotFound)Error|Stop(Async)?Iteration|_?queue.Empty"};
  const auto& chain = traceback.chain();
  int first = 0;
  const auto only_steered = [&](const pb::PythonException& one, const pb::PythonException& next) {
    // A handler that calls something else is a fallback, as after a cache's miss.
    const bool falls_back = one.type() == "FileNotFoundError" && next.stack_size() > 1;
    return next.while_handling() &&
           (falls_back || (one.stack_size() <= 1 && RE2::FullMatch(one.type(), *kSteering)));
  };
  while (first + 1 < chain.size() && (only_steered(chain[first], chain[first + 1]) ||
                                      chain[first].type().ends_with("RemoteTraceback")))
    ++first;
  return chain.empty() ? pb::PythonException::default_instance() : chain[first];
}

std::string ExceptionText(const pb::PythonException& exception) {
  return exception.type() + (exception.message().empty() ? "" : ": ") + exception.message();
}

bool IsUncaught(const pb::Traceback& traceback) {
  if (traceback.chain().empty() || traceback.has_handler()) return false;
  const Stack& stack = traceback.chain().rbegin()->stack();
  if (stack.empty()) return false;
  const std::string& function = stack.rbegin()->function();
  return function == "<module>" || function == "_run_module_as_main" || function == "_bootstrap";
}

}  // namespace rankwatch
