#include "runner/requirements/shortfall.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/text/fact_names.h"
#include "runner/text/phrases.h"
#include "runner/text/versions.h"

namespace rankwatch {
namespace {

// Holds one node's facts against requirements, one at a time.
class Inspection {
 public:
  explicit Inspection(const pb::NodeFacts& node) : node_(node) {}

  // The fact, if it is present. Otherwise `what` is noted as a shortfall.
  const pb::Fact* Need(const std::string& name, const std::string& what) {
    const auto fact = std::ranges::find(node_.facts(), name, &pb::Fact::name);
    if (fact == node_.facts().end()) {
      Note(true, what, "it was not probed", "");
    } else if (fact->presence() != pb::Presence::present) {
      Note(fact->presence() != pb::Presence::absent, what, fact->detail(), fact->remedy());
    } else {
      return &*fact;
    }
    return nullptr;
  }

  void NeedVersion(const std::string& name, const std::string& bounds, std::string_view remedy) {
    const std::string what = name + " " + bounds;
    const pb::Fact* fact = bounds.empty() ? nullptr : Need(name, what);
    if (fact == nullptr || Within(bounds, fact->value())) return;
    if (!Within(">=0", fact->value()))
      return Note(true, what, fmt::format("'{}' is no version", fact->value()), "");
    std::string where = fact->path();
    if (!fact->detail().empty()) where += (where.empty() ? "" : ", ") + fact->detail();
    Note(false, what, "found " + fact->value() + (where.empty() ? "" : " (" + where + ")"), remedy);
  }

  // Any GPU may be given to the entry, so each must do.
  void NeedArch(const google::protobuf::RepeatedPtrField<std::string>& choices) {
    const std::string what = fmt::format("arch {}", fmt::join(choices, " or "));
    if (choices.empty() || Need(fact::kGpu, what) == nullptr) return;
    const auto number = [](std::string text) {
      std::erase_if(text, [](char c) { return c == 's' || c == 'm'; });
      return text;
    };
    for (const pb::Gpu& gpu : node_.gpus()) {
      const auto fits = [&](const std::string& arch) {
        return Within(number(arch), number(gpu.arch()));
      };
      if (std::ranges::none_of(choices, fits)) return NoteGpu(what, gpu, "is " + gpu.arch());
    }
  }

  void NeedGpuMemory(std::uint64_t bytes) {
    const std::string what = "gpu_memory " + BytesPhrase(bytes);
    if (bytes == 0 || Need(fact::kGpu, what) == nullptr) return;
    for (const pb::Gpu& gpu : node_.gpus()) {
      if (gpu.memory_bytes() == 0)
        return Note(true, what, fmt::format("NVML does not tell the memory of GPU {}", gpu.index()),
                    "");
      if (gpu.memory_bytes() < bytes)
        return NoteGpu(what, gpu, "has " + BytesPhrase(gpu.memory_bytes()));
    }
  }

  void NeedShm(std::uint64_t bytes) {
    constexpr std::uint64_t kMebibyte = 1 << 20;
    const std::string what = "shm " + BytesPhrase(bytes);
    const pb::Fact* shm = bytes == 0 ? nullptr : Need(fact::kShm, what);
    if (shm == nullptr || shm->number() >= bytes) return;
    Note(false, what, "/dev/shm has " + shm->value(),
         fmt::format("enlarge it: docker run --shm-size {}m, or --ipc host",
                     (bytes + kMebibyte - 1) / kMebibyte));
  }

  std::vector<Shortfall> shortfalls;

 private:
  static bool Within(const std::string& bounds, const std::string& version) {
    const std::optional<VersionBounds> parsed = VersionBounds::Parse(bounds);
    return parsed && parsed->Admit(version);
  }

  void NoteGpu(const std::string& what, const pb::Gpu& gpu, const std::string& predicate) {
    Note(false, what, fmt::format("GPU {} ({}) {}", gpu.index(), gpu.name(), predicate),
         "use a node with such GPUs, and hide any others with CUDA_VISIBLE_DEVICES");
  }

  void Note(bool undetermined, const std::string& what, std::string_view why,
            std::string_view remedy) {
    shortfalls.push_back(
        {undetermined, fmt::format("requires {}, {} {}{}{}", what,
                                   undetermined ? "which could not be determined:" : "but", why,
                                   remedy.empty() ? "" : "; remedy: ", remedy)});
  }

  const pb::NodeFacts& node_;
};

}  // namespace

std::vector<Shortfall> ShortfallsOf(const pb::Requirements& needs, const pb::NodeFacts& node) {
  Inspection inspection(node);
  inspection.NeedArch(needs.arch());
  inspection.NeedGpuMemory(needs.gpu_memory_bytes());
  inspection.NeedVersion(fact::kDriver, needs.driver(), "install such a driver on the host");
  inspection.NeedVersion(fact::kCuda, needs.cuda(),
                         "install a driver for that CUDA, or its cuda-compat package");
  inspection.NeedVersion(fact::kNccl, needs.nccl(), "put such an NCCL in its place");
  for (const std::string& name : needs.capabilities()) inspection.Need(name, name);
  for (const std::string& path : needs.devices()) inspection.Need(path, path);
  inspection.NeedShm(needs.shm_bytes());
  return std::move(inspection.shortfalls);
}

}  // namespace rankwatch
