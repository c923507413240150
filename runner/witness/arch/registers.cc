#include "runner/witness/arch/registers.h"

#include <algorithm>

namespace rankwatch {

Registers Registers::OfCore(const elf_prstatus& status, std::uint64_t thread_pointer) {
  Registers registers;
  std::ranges::copy(status.pr_reg, registers.slots_.begin());
  registers.thread_pointer_ = thread_pointer;
  return registers;
}

Registers Registers::Only(std::uint64_t program_counter, std::uint64_t stack_pointer) {
  Registers registers;
  registers.known_ = 0;
  registers.Set(kProcessor.program_counter, program_counter);
  registers.Set(kProcessor.stack_pointer, stack_pointer);
  return registers;
}

std::optional<std::uint64_t> Registers::Get(int number) const {
  if (((known_ >> number) & 1) == 0) return std::nullopt;
  return slots_.at(SlotOf(number));
}

void Registers::Set(int number, std::uint64_t value) {
  known_ |= std::uint64_t{1} << number;
  slots_.at(SlotOf(number)) = value;
}

void Registers::Describe(google::protobuf::RepeatedPtrField<pb::Register>& out) const {
  for (int number = 0; number <= kProcessor.program_counter; ++number) {
    const std::optional<std::uint64_t> value = Get(number);
    if (!value) continue;
    pb::Register& described = *out.Add();
    described.set_name(NameOf(number));
    described.set_value(*value);
  }
}

}  // namespace rankwatch
