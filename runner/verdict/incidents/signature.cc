#include "runner/verdict/incidents/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "proto/causes.h"
#include "runner/stack/frames.h"
#include "runner/text/checksum.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

constexpr size_t kNativeFrames = 3;

// Which function of a recursion reaches the guard, and what it was calling, is chance.
std::string Recursion(const Stack& stack) {
  std::map<std::string, int> counts;
  for (const pb::Frame& frame : OwnNativeFrames(stack)) ++counts[ShortName(frame)];
  std::string names;
  for (const auto& [name, count] : counts) names += count > 2 ? name + "\n" : "";
  return names;
}

std::string NativePart(const Stack& stack, bool moving) {
  const std::string call = CommunicationCall(stack);
  if (moving && !call.empty()) {
    const std::vector<pb::Frame> callers =
        OwnNativeFrames({stack.begin() + *CommunicationEntry(stack) + 1, stack.end()});
    return call + (callers.empty() ? "" : callers.front().function()) + "\n";
  }
  std::vector<pb::Frame> own = OwnNativeFrames(stack);
  // A thread that was running is somewhere else each time, except in its outermost function.
  if (moving && !own.empty()) own.erase(own.begin(), own.end() - 1);
  // The test that reached a faulty function is not part of the bug.
  if (own.size() > 1 && ShortName(own.back()).ends_with("::TestBody")) own.pop_back();
  own.resize(std::min(own.size(), kNativeFrames));
  std::string names;
  for (const pb::Frame& frame : own) {
    names += (frame.function().empty() && moving ? frame.module() : ShortName(frame)) + "\n";
  }
  return names;
}

// The innermost function that is not a library's.
std::string PythonPart(const Stack& stack,
                       bool (*is_library)(const pb::Frame&) = IsStandardLibrary) {
  const std::vector<pb::Frame> frames = OwnPythonFrames(stack);
  const auto own = std::ranges::find_if_not(frames, is_library);
  return own == frames.end() ? "" : fmt::format("{}:{}\n", BaseName(own->file()), own->function());
}

// Most exceptions are raised in a few functions of a library, so its callers count too.
std::string ExceptionPart(const Stack& stack) {
  constexpr size_t kFrames = 3;
  std::vector<pb::Frame> frames = OwnPythonFrames(stack);
  std::erase_if(frames, IsStandardLibrary);
  std::string names;
  for (const pb::Frame& frame : frames | std::views::take(kFrames))
    names += fmt::format("{}:{}\n", BaseName(frame.file()), frame.function());
  return names;
}

std::string PlacePart(const Incident& incident) {
  const pb::Thread& thread = incident.Thread();
  const pb::Sender& sender =
      incident.ending ? incident.ending->signal().sender() : pb::Sender::default_instance();
  // The host meets a kernel's fault wherever it next asks.
  if (!incident.device_stack.empty()) return incident.device_stack[0].function();
  if (!incident.kernel.empty()) return incident.kernel;
  if (incident.traceback) return ExceptionPart(thread.python_stack());
  const bool hung_on_a_gpu = incident.outcome == pb::Outcome::timed_out;
  switch (InfoOf(hung_on_a_gpu ? pb::Cause::hang : incident.diagnosis.cause).signature_from) {
    case CauseInfo::SignatureFrom::kRecursion:
      if (std::string names = Recursion(thread.native_stack()); !names.empty()) return names;
      return PythonPart(thread.python_stack());
    case CauseInfo::SignatureFrom::kSender:
      if (sender.relation() == pb::Sender::SELF) break;
      // The victim was anywhere. The bug is the sender's.
      return NativePart(sender.native_stack(), false) + PythonPart(sender.python_stack()) +
             std::string(sender.command().empty() ? "" : BaseName(sender.command(0)));
    case CauseInfo::SignatureFrom::kWaitSite: {
      const bool moving =
          thread.wait().kind() == pb::Wait::RUNNING || CommunicationEntry(thread.native_stack());
      const std::string collective = TorchCollective(thread.python_stack());
      return (collective.empty() ? NativePart(thread.native_stack(), moving) : collective) +
             PythonPart(thread.python_stack(), IsWaitingLibrary);
    }
    case CauseInfo::SignatureFrom::kCrashSite:
      break;
  }
  const std::string native = NativePart(thread.native_stack(), false);
  // An extension module's own abort() or exit() may serve many callers.
  const bool serves_many =
      !thread.native_stack().empty() && native.find(".cpython-") != std::string::npos;
  return native.empty() || serves_many ? native + PythonPart(thread.python_stack()) : native;
}

}  // namespace

std::string SignatureOf(const Incident& incident) {
  std::string place = PlacePart(incident);
  if (place.empty() && !incident.Tests().empty()) place = *incident.Tests().rbegin();
  return SignatureOf(incident.diagnosis.cause, incident.diagnosis.mark + "\n" + place);
}

std::string SignatureOf(pb::Cause::Value cause, std::string_view mark) {
  return ChecksumText(fmt::format("{}\n{}", pb::Cause::Value_Name(cause), mark));
}

}  // namespace rankwatch
