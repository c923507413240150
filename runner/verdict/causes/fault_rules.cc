// Deaths that a process's own code brought on: faults and aborts.
#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>
#include <map>

#include "runner/stack/frames.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {
namespace {

constexpr std::uint64_t kNullPages = 64 * 1024UL;

// The access lies just below a stack, and no further below the stack pointer than one frame
// reaches.
bool HitsStackGuard(const pb::Signal& signal) {
  constexpr std::uint64_t kReach = 64 * 1024UL;
  return signal.name() == "SIGSEGV" && signal.address() >= kNullPages &&
         signal.address() < signal.stack_start() &&
         signal.address() + kReach >= signal.stack_pointer();
}

std::string MeaningOfBusError(const pb::Mapping& mapping) {
  if (mapping.has_file_size() && mapping.file_offset() >= mapping.file_size()) {
    return fmt::format("byte {} of {}, which is truncated to {}", mapping.file_offset(),
                       mapping.path(), BytesPhrase(mapping.file_size()));
  }
  constexpr std::uint64_t kAsGoodAsNothing = 1024 * 1024UL;
  if (mapping.has_free_bytes() && mapping.free_bytes() < kAsGoodAsNothing) {
    return fmt::format("a page of {}, whose file system is full", mapping.path());
  }
  return fmt::format("a page of {} that the kernel could not supply",
                     mapping.path().empty() ? "memory" : mapping.path());
}

bool IsAbort(const pb::Ending& ending) {
  const pb::Signal::Origin origin = ending.signal().origin();
  return ending.signal().name() == "SIGABRT" &&
         (origin == pb::Signal::RAISED || origin == pb::Signal::UNSEEN);
}

}  // namespace

std::string AddressMeaning(const pb::Signal& signal) {
  if (signal.origin() != pb::Signal::FAULT) return "";
  if (signal.name() == "SIGBUS" && signal.has_mapping()) return MeaningOfBusError(signal.mapping());
  if (signal.name() != "SIGSEGV" && signal.name() != "SIGBUS") return "the instruction itself";
  if (signal.code() == SI_KERNEL)
    return "not reported: a pointer outside the address space, or misaligned";
  if (signal.address() < kNullPages) return "a null pointer";
  if (HitsStackGuard(signal)) return "the guard below the thread's stack";
  if (!signal.has_mapping() && signal.code() == SEGV_ACCERR)
    return "memory that forbids the access";
  if (!signal.has_mapping()) return "unmapped memory";
  const pb::Mapping& mapping = signal.mapping();
  const std::string what = mapping.path().empty() ? "memory" : mapping.path();
  if (mapping.permissions().starts_with("---")) return what + " that is mapped with no access";
  return fmt::format("{} that is mapped {}", what, mapping.permissions().substr(0, 3));
}

std::optional<Diagnosis> StackOverflowRule(const pb::Ending& ending) {
  const pb::Signal& signal = ending.signal();
  if (signal.origin() != pb::Signal::FAULT || !HitsStackGuard(signal)) return std::nullopt;
  return Diagnosis{pb::Cause::stack_overflow,
                   "overflowed its stack",
                   {fmt::format("address {:#x} is {}, which ends at {:#x}", signal.address(),
                                AddressMeaning(signal), signal.stack_start())}};
}

std::optional<Diagnosis> FaultRule(const pb::Ending& ending) {
  static const std::map<std::string, std::pair<pb::Cause::Value, const char*>> kFaults = {
      {"SIGSEGV", {pb::Cause::segfault, "a segmentation fault"}},
      {"SIGBUS", {pb::Cause::bus_error, "a bus error"}},
      {"SIGILL", {pb::Cause::illegal_instruction, "an illegal instruction"}},
      {"SIGTRAP", {pb::Cause::illegal_instruction, "a breakpoint instruction"}},
      {"SIGFPE", {pb::Cause::arithmetic_error, "an arithmetic error"}}};
  const pb::Signal& signal = ending.signal();
  const auto fault = kFaults.find(signal.name());
  if (fault == kFaults.end()) return std::nullopt;
  Diagnosis diagnosis{fault->second.first, fmt::format("crashed with {}", fault->second.second)};
  if (signal.origin() == pb::Signal::UNSEEN && signal.name() != "SIGSEGV" &&
      signal.name() != "SIGTRAP") {
    diagnosis.evidence.push_back("it died of " + signal.name());
    return diagnosis;
  }
  if (signal.origin() != pb::Signal::FAULT) return std::nullopt;
  if (signal.name() == "SIGFPE" && signal.code() == FPE_INTDIV) {
    diagnosis.evidence.emplace_back("an integer division by zero, or one that overflows");
  } else if (signal.name() == "SIGSEGV" || signal.name() == "SIGBUS") {
    diagnosis.evidence.push_back(
        signal.code() == SI_KERNEL
            ? "the address is " + AddressMeaning(signal)
            : fmt::format("address {:#x} is {}", signal.address(), AddressMeaning(signal)));
  }
  return diagnosis;
}

std::optional<Diagnosis> UncaughtExceptionRule(const pb::Ending& ending) {
  if (!IsAbort(ending)) return std::nullopt;
  const Stack& stack = ThreadOf(ending.process(), ending.tid()).native_stack();
  const std::string message =
      LastLineWith(ending, "terminate called|terminating (due to|with) uncaught");
  // With a stack in hand, text that any process may have printed is not needed.
  const bool terminated =
      stack.empty() ? !message.empty()
                    : HasFunction(stack,
                                  "std::terminate|__cxxabiv1::__terminate|__cxa_(re)?throw|"
                                  "__cxa_call_terminate|__gnu_cxx::__verbose_terminate_handler");
  if (!terminated) return std::nullopt;
  Diagnosis diagnosis{pb::Cause::uncaught_exception, "was ended by std::terminate"};
  if (RE2::PartialMatch(message, "'(.*)'", &diagnosis.mark)) {
    diagnosis.predicate = "aborted on an uncaught " + diagnosis.mark;
  }
  for (const std::string& line : {message, LastLineWith(ending, R"(what\(\):)")}) {
    if (!line.empty()) diagnosis.evidence.push_back(line);
  }
  return diagnosis;
}

std::optional<Diagnosis> AbortRule(const pb::Ending& ending) {
  if (!IsAbort(ending)) return std::nullopt;
  Diagnosis diagnosis{pb::Cause::abort, "aborted"};
  const Stack& stack = ThreadOf(ending.process(), ending.tid()).native_stack();
  if (HasFunction(stack, "__assert_fail")) diagnosis.predicate = "aborted on a failed assertion";
  const std::string line = LastLineWith(
      ending,
      R"(Assertion .* failed|\w+\(\): (invalid|corrupted|double free|unaligned)|double free or|)"
      R"(corrupted (size|double)|\*\*\* .* \*\*\*: terminated|Fatal Python error: )");
  if (!line.empty()) diagnosis.evidence.push_back(line);
  return diagnosis;
}

}  // namespace rankwatch
