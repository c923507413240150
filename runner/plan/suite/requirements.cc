#include "runner/plan/suite/requirements.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/quantities.h"
#include "runner/text/fact_names.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"
#include "runner/text/versions.h"

namespace rankwatch {
namespace {

// Reads a list, or a single value, so that a bad item is refused with its own line.
void ReadEach(const YamlValue& field, std::string (*parse)(const std::string&),
              google::protobuf::RepeatedPtrField<std::string>& into) {
  if (field.kind == YamlValue::Kind::kNull) field.Refuse(Quoted(field.key) + " has no value");
  for (const YamlValue& item : field.OneOrMore(kMostRequiredItems)) into.Add(item.As(parse));
}

std::string ParseVersionBounds(const std::string& text) {
  if (VersionBounds::Parse(text)) return text;
  throw InputError(Quoted(text) +
                   R"( is not a bound on a version; write it like ">=2.29", ">=12.8,<14" or 2.30)");
}

// nvcc's spellings are taken too: sm_90a is sm90.
std::string ParseArch(const std::string& text) {
  static const RE2 kArch(R"((?i)sm_?([1-9]\d{1,2})[af]?)");
  static const RE2 kBounds(R"([<>=! ]*sm\d+ *(,[<>=! ]*sm\d+ *)*)");
  std::string arch = text;
  RE2::GlobalReplace(&arch, kArch, R"(sm\1)");
  std::string numbers = text;
  RE2::GlobalReplace(&numbers, kArch, R"(\1)");
  if (!RE2::FullMatch(arch, kBounds) || !VersionBounds::Parse(numbers)) {
    throw InputError(Quoted(text) +
                     R"( is not an architecture; write it like sm100, ">=sm90" or [sm90, sm100])");
  }
  // All bounds must hold, so "sm90,sm100" would skip on every machine.
  static const RE2 kListed(R"((^|,)[= ]*sm)");
  if (arch.find(',') != std::string::npos && RE2::PartialMatch(arch, kListed)) {
    throw InputError(fmt::format("no GPU is all of {}; for any of them write [{}]", Quoted(text),
                                 Escaped(text)));
  }
  return arch;
}

std::string ParseCapability(const std::string& text) {
  const std::vector<std::string> known(fact::kCapabilities.begin(), fact::kCapabilities.end());
  if (std::ranges::find(known, text) != known.end()) return text;
  const bool is_gdrcopy = text.find("gdr") != std::string::npos;
  throw InputError(
      fmt::format("unknown capability {}; {}", Quoted(text),
                  is_gdrcopy ? "did you mean devices: [/dev/gdrdrv]?" : Suggestion(text, known)));
}

std::string ParseDevice(const std::string& text) {
  if (!text.starts_with('/') || text.find_first_of("*?") != std::string::npos) {
    throw InputError(Quoted(text) + " is not a device; write one whole path, like /dev/gdrdrv");
  }
  return std::filesystem::path(text).lexically_normal();
}

}  // namespace

pb::Requirements ReadRequirements(const YamlValue& map) {
  pb::Requirements read;
  for (const YamlValue& field : map.Fields()) {
    if (field.key.find_first_of("<>=!") == 0)
      field.Refuse(R"(inside braces a comma ends a value; quote the bounds, as in ">=12.8,<14")");
    field.ExpectKeyAmong(
        {"arch", "nccl", "cuda", "driver", "capabilities", "devices", "gpu_memory", "shm"});
    if (field.key == "arch") ReadEach(field, ParseArch, *read.mutable_arch());
    if (field.key == "nccl") read.set_nccl(field.As(ParseVersionBounds));
    if (field.key == "cuda") read.set_cuda(field.As(ParseVersionBounds));
    if (field.key == "driver") read.set_driver(field.As(ParseVersionBounds));
    if (field.key == "capabilities") ReadEach(field, ParseCapability, *read.mutable_capabilities());
    if (field.key == "devices") ReadEach(field, ParseDevice, *read.mutable_devices());
    if (field.key == "gpu_memory") read.set_gpu_memory_bytes(field.As(ParseSize));
    if (field.key == "shm") read.set_shm_bytes(field.As(ParseSize));
  }
  return read;
}

}  // namespace rankwatch
