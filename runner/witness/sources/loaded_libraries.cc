#include "runner/witness/sources/loaded_libraries.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "runner/os/elf_image.h"
#include "runner/os/proc.h"
#include "runner/text/library_names.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"
#include "runner/witness/sources/returned_address.h"

namespace rankwatch {
namespace {

constexpr std::string_view kDriverFile = "libcuda.so";

// A stripped library still shows the place: ncclGetLastError does nothing but return it.
std::uint64_t LastErrorOffset(const ElfImage& image) {
  const auto offset_of = [&](std::string_view name) {
    const auto symbol = image.FindSymbol([&](const auto& other) { return other.name == name; });
    return symbol ? symbol->entry.st_value : 0;
  };
  const std::optional<std::uint64_t> returned =
      ReturnedAddress(std::bind_front(&ElfImage::BytesAt, &image), offset_of("ncclGetLastError"));
  return returned ? *returned : offset_of("ncclLastError");
}

// Empty for one of NCCL's plugins, or a binding.
std::optional<LoadedLibrary> ReadNccl(pid_t pid, const MapsLine& mapping) {
  static const LazyRE2 kVersion = {R"(NCCL version (\d+\.\d+\.\d+)[\w.-]*\+cuda)", RE2::Latin1};
  const ElfImage image(ProcPath(pid, "root") / mapping.path.substr(1));
  const auto constants = std::ranges::find(image.Sections(), ".rodata", &ElfImage::Section::name);
  const std::string_view text = constants == image.Sections().end() ? "" : constants->bytes;
  LoadedLibrary nccl{.names_functions = text.find("(%s) NCCL WARN") != std::string_view::npos};
  if (!RE2::PartialMatch({text.data(), text.size()}, *kVersion, nccl.library.mutable_version()) &&
      !BaseName(mapping.path).starts_with("libnccl.so")) {
    return std::nullopt;
  }
  nccl.library.set_name(kNcclName);
  if (const std::uint64_t offset = LastErrorOffset(image)) nccl.last_error = mapping.start + offset;
  return nccl;
}

LoadedLibrary DriverLibrary(const std::string& path) {
  static const LazyRE2 kVersion = {R"(\.so\.(\d+\.[\d.]+)$)"};
  LoadedLibrary driver;
  driver.library.set_name(kCudaDriverName);
  RE2::PartialMatch(path, *kVersion, driver.library.mutable_version());
  return driver;
}

}  // namespace

std::vector<LoadedLibrary> FindLibraries(pid_t pid, const std::vector<LoadedLibrary>& known) {
  std::vector<LoadedLibrary> found;
  const std::vector<MapsLine> maps = ReadMaps(pid);
  for (const MapsLine& mapping : maps) {
    const std::string_view file = BaseName(mapping.path);
    const bool is_driver = file.starts_with(kDriverFile);
    if (mapping.offset != 0 || (!is_driver && file.find("nccl") == std::string_view::npos))
      continue;
    if (const auto old = std::ranges::find(known, mapping.start, &LoadedLibrary::base);
        old != known.end()) {
      found.push_back(*old);
      continue;
    }
    // The dynamic loader first maps the whole file at once, and its writable part last.
    const bool complete = std::ranges::any_of(maps, [&](const MapsLine& other) {
      return other.path == mapping.path && other.offset > 0 && other.permissions == "rw-p";
    });
    if (!complete) continue;
    std::optional<LoadedLibrary> loaded =
        is_driver ? DriverLibrary(mapping.path) : ReadNccl(pid, mapping);
    if (!loaded) continue;
    loaded->library.set_path(ValidText(mapping.path));
    loaded->base = mapping.start;
    found.push_back(*std::move(loaded));
  }
  return found;
}

bool HasCudaDriver(pid_t pid) {
  return ReadFile(ProcPath(pid, "maps")).value_or("").find(kDriverFile) != std::string::npos;
}

}  // namespace rankwatch
