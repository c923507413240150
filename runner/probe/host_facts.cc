#include "runner/probe/host_facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "runner/os/fd.h"
#include "runner/os/proc.h"
#include "runner/os/process/memory_cgroup.h"
#include "runner/probe/facts.h"
#include "runner/text/counted.h"
#include "runner/text/fact_names.h"
#include "runner/text/first_line.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

// Sorted; none for a folder that is not there. Throws for one that cannot be read.
std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view prefix = "") {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().filename().string().starts_with(prefix)) files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

// The kernel applies the device cgroup's rules to this too.
bool MayUseDevice(const fs::path& device) { return access(device.c_str(), R_OK | W_OK) == 0; }

std::string HowToMap(const std::string& path) {
  if (!path.starts_with("/dev/"))
    return fmt::format("mount it: docker run -v {0}:{0}, srun --container-mounts {0}:{0}", path);
  return fmt::format(
      "map it into the container: docker run --device {0}, srun --container-mounts {0}:{0}", path);
}

std::string SysfsValue(const fs::path& file) { return FirstLineOf(ReadFile(file).value_or("")); }

}  // namespace

pb::Fact ProbeDevice(const std::string& path, const fs::path& root) {
  const fs::path file = root / fs::path(path).relative_path();
  const bool lacks_module = path == fact::kGdrdrv && !fs::exists(root / "sys/module/gdrdrv");
  const std::string remedy =
      (lacks_module ? "install GDRCopy on the host and load its gdrdrv module; then " : "") +
      HowToMap(path);
  struct stat status{};
  const bool exists = stat(file.c_str(), &status) == 0;
  const bool is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
  if (!exists || access(file.c_str(), is_device ? R_OK | W_OK : R_OK) != 0) {
    const int error = errno;
    const std::string text = std::generic_category().message(error);
    if (error == ENOENT || error == ENOTDIR) return Absent(path, "it does not exist", remedy);
    if (error == EPERM) return Absent(path, "the device cgroup forbids it", HowToMap(path));
    if (error != EACCES) return Undetermined(path, "it cannot be looked at: " + text, error);
    return Absent(path, "this user may not open it",
                  "give this user access to it, by group or mode");
  }
  // That is what `docker run -v` makes of a path that the host lacks.
  if (S_ISDIR(status.st_mode) && FilesIn(file).empty())
    return Absent(path, "it is an empty folder", remedy);
  return Present(path, "present");
}

pb::Fact ProbeImex(const fs::path& root) {
  const std::string folder = "/dev/nvidia-caps-imex-channels";
  const std::vector<fs::path> channels = FilesIn(root / folder.substr(1), "channel");
  const auto usable = std::ranges::count_if(channels, MayUseDevice);
  if (usable == 0) {
    return Absent(fact::kImex,
                  fmt::format("{} has no channel{}", folder,
                              channels.empty() ? "" : " that this user may open"),
                  "for NVLink between nodes, run nvidia-imex and make channel0 there; a container "
                  "needs NVIDIA_IMEX_CHANNELS=0");
  }
  pb::Fact fact = Present(fact::kImex, Counted(usable, "channel"));
  fact.set_number(usable);
  return fact;
}

pb::Fact ProbeInfiniband(const fs::path& root) {
  const std::vector<fs::path> adapters = FilesIn(root / "sys/class/infiniband");
  if (adapters.empty()) {
    return Absent(
        fact::kInfiniband, "/sys/class/infiniband lists no adapter",
        "use a node with an InfiniBand or RoCE adapter, and load its driver and ib_uverbs");
  }
  std::map<std::string, int> active;  // By link layer and rate.
  std::vector<std::string> down;
  for (const fs::path& adapter : adapters) {
    for (const fs::path& port : FilesIn(adapter / "ports")) {
      if (SysfsValue(port / "state").ends_with(": ACTIVE")) {
        const std::string rate = SysfsValue(port / "rate");
        ++active[SysfsValue(port / "link_layer") + " at " + rate.substr(0, rate.find(" ("))];
      } else {
        down.push_back(adapter.filename().string() + ":" + port.filename().string());
      }
    }
  }
  const std::string are_down = down.empty() ? "" : fmt::format("down: {}", fmt::join(down, ", "));
  if (active.empty()) {
    return Absent(fact::kInfiniband, "no port is active" + (down.empty() ? "" : "; " + are_down),
                  "check the cables and the subnet manager with ibstat");
  }
  if (std::ranges::none_of(FilesIn(root / "dev/infiniband", "uverbs"), MayUseDevice)) {
    return Absent(fact::kInfiniband, "ports are active, but /dev/infiniband has no usable device",
                  HowToMap("/dev/infiniband"));
  }
  std::vector<std::string> kinds;
  int ports = 0;
  for (const auto& [kind, count] : active) {
    kinds.push_back(fmt::format("{} x {}", count, kind));
    ports += count;
  }
  pb::Fact fact = Present(fact::kInfiniband, fmt::format("{}", fmt::join(kinds, ", ")), are_down);
  fact.set_number(ports);
  return fact;
}

pb::Fact ProbeShm(const fs::path& root) {
  constexpr std::uint64_t kEnoughForNccl = std::uint64_t{1} << 30;
  constexpr const char* kRemedy = "enlarge /dev/shm: docker run --shm-size 16g, or --ipc host";
  const fs::path folder = root / "dev/shm";
  struct statvfs space{};
  if (access(folder.c_str(), W_OK) != 0 || statvfs(folder.c_str(), &space) != 0) {
    return Absent(fact::kShm, "/dev/shm cannot be used: " + std::generic_category().message(errno),
                  "mount a tmpfs there that every user may write to");
  }
  if (space.f_blocks == 0) {
    pb::Fact fact = Present(fact::kShm, "unlimited");
    fact.set_number(INT64_MAX);
    return fact;
  }
  const std::uint64_t size = space.f_blocks * space.f_frsize;
  const std::uint64_t free = space.f_bavail * space.f_frsize;
  pb::Fact fact =
      Present(fact::kShm, BytesPhrase(size), BytesPhrase(free) + " of /dev/shm is free");
  fact.set_number(size);
  if (free < kEnoughForNccl)
    fact.set_remedy(size < kEnoughForNccl ? kRemedy : "remove what earlier jobs left in /dev/shm");
  return fact;
}

pb::Fact ProbeMemoryLimit() {
  const std::optional<MemoryCgroup> cgroup = MemoryCgroup::OfProcess(getpid());
  if (!cgroup) {
    return Absent(
        fact::kMemoryLimit, "the memory cgroup is not mounted, so its limit is not seen",
        "mount /sys/fs/cgroup, if only to read; it also tells whose OOM kill a SIGKILL was");
  }
  const std::uint64_t limit = cgroup->LimitBytes();
  const auto kib = KeyedNumber(ReadFile("/proc/meminfo").value_or(""), "MemTotal:");
  pb::Fact fact = Present(fact::kMemoryLimit, limit > 0 ? BytesPhrase(limit) : "none",
                          kib ? "the node has " + BytesPhrase(*kib * 1024) : "");
  fact.set_number(limit);
  return fact;
}

}  // namespace rankwatch
