#include "runner/witness/sources/nccl/nccl_profiler_search.h"

#include <fcntl.h>

#include <algorithm>
#include <ranges>

#include "runner/os/elf_image.h"
#include "runner/os/fd.h"
#include "runner/witness/sources/nccl/nccl_settings.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

// Where the worker's dlopen would look.
struct LibrarySearch {
  // Empty if there is none.
  fs::path Find(const std::string& library) const {
    std::error_code error;
    if (library.find('/') != std::string::npos) return directory / library;
    for (const auto folder : std::views::split(folders, ':')) {
      auto file = directory / std::string(folder.begin(), folder.end()) / library;
      if (fs::is_regular_file(file, error)) return file;
    }
    // The cache holds each path as a C string.
    if (const size_t end = cache.find("/" + library + '\0'); end != std::string::npos)
      return cache.c_str() + (cache.rfind('\0', end) + 1);
    for (const fs::path folder :
         {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
      if (fs::is_regular_file(folder / library, error)) return folder / library;
    }
    return {};
  }

  fs::path directory;
  std::string folders;
  std::string cache = ReadFile("/etc/ld.so.cache").value_or("");
};

// Reads only the names that the library exports. Where it has no sections, they are near its start.
bool ExportsProfiler(const fs::path& library) {
  constexpr std::string_view kName = "ncclProfiler_v";
  constexpr size_t kStart = 256 * 1024UL;
  const ElfImage image(library);
  const auto names = std::ranges::find(image.Sections(), ".dynstr", &ElfImage::Section::name);
  if (names != image.Sections().end()) return names->bytes.find(kName) != std::string_view::npos;
  const Fd file = Fd::Open(library, O_RDONLY | O_NONBLOCK);
  return file && ReadAt(file.Get(), 0, kStart).find(kName) != std::string::npos;
}

}  // namespace

bool HasOwnNcclProfiler(const Invocation& invocation, const fs::path& directory) {
  const NcclFiles files(invocation, directory);
  const auto setting = [&](const std::string& name) {
    const std::optional<std::string> value = invocation.Variable(name);
    return value ? value : files.Setting(name);
  };
  if (setting(kProfilerVariable)) return true;
  const LibrarySearch search{directory, invocation.Variable("LD_LIBRARY_PATH").value_or("")};
  if (!search.Find("libnccl-profiler.so").empty()) return true;
  // From 2.28 NCCL falls back on a profiler inside the network plugin.
  const std::string networks = setting("NCCL_NET_PLUGIN").value_or("libnccl-net.so");
  for (const auto part : std::views::split(networks, ',')) {
    const std::string name(part.begin(), part.end());
    for (const std::string& file : {name, "libnccl-net-" + name + ".so"}) {
      if (ExportsProfiler(search.Find(file))) return true;
    }
  }
  return false;
}

}  // namespace rankwatch
