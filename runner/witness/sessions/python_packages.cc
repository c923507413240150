#include "runner/witness/sessions/python_packages.h"

#include <fmt/format.h>

#include <array>
#include <span>

#include "runner/framework/python.h"
#include "runner/os/fd.h"

namespace rankwatch {

namespace {

using PackageFile = std::pair<const char*, const char*>;

constexpr auto kSessionFiles = std::to_array<PackageFile>({
#include "embedded/rankwatch_session.inc"
});
constexpr auto kPluginFiles = std::to_array<PackageFile>({
#include "embedded/rankwatch_pytest.inc"
});
constexpr auto kUnittestFiles = std::to_array<PackageFile>({
#include "embedded/rankwatch_unittest.inc"
});

std::filesystem::path WritePackage(const std::filesystem::path& scratch, const std::string& name,
                                   std::span<const PackageFile> files) {
  std::filesystem::path folder = scratch / "python" / name;
  std::filesystem::create_directories(folder);
  for (const auto& [file, text] : files) ReplaceFile(folder / file, text);
  return folder;
}

}  // namespace

// An entry point reaches inner pytests and xdist workers too, and unlike PYTEST_PLUGINS it does no
// harm to one that resets PYTHONPATH.
void OfferPytestPlugin(Invocation& invocation, const std::filesystem::path& scratch) {
  const std::string metadata =
      fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: 1\n", kPlugin);
  const std::string entry_points = fmt::format("[pytest11]\n{0} = {0}\n", kPlugin);
  WritePackage(scratch, fmt::format("{}-1.dist-info", kPlugin),
               {{{"METADATA", metadata.c_str()}, {"entry_points.txt", entry_points.c_str()}}});
  WritePackage(scratch, "rankwatch_session", kSessionFiles);
  const std::filesystem::path plugin = WritePackage(scratch, kPlugin, kPluginFiles);
  std::string& path = invocation.environment["PYTHONPATH"];
  path += (path.empty() ? "" : ":") + plugin.parent_path().string();
}

std::filesystem::path WriteUnittestStarter(const std::filesystem::path& scratch) {
  return WritePackage(scratch, kUnittestStarter, kUnittestFiles) / "__main__.py";
}

}  // namespace rankwatch
