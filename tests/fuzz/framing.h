#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runner/text/checksum.h"

namespace rankwatch {

// A journal's record, as docs/dev/architecture.md gives it. No fuzzer would guess the checksum.
inline std::string RecordOf(std::string_view payload) {
  std::string record = "RWJ\n";
  for (const std::uint32_t number :
       {static_cast<std::uint32_t>(payload.size()), Checksum(payload)}) {
    for (int shift = 0; shift < 32; shift += 8) record += static_cast<char>(number >> shift);
  }
  return record.append(payload);
}

}  // namespace rankwatch
