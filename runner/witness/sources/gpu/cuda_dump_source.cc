#include "runner/witness/sources/gpu/cuda_dump_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <utility>

#include "runner/os/host_name.h"
#include "runner/os/proc.h"
#include "runner/text/utf8.h"
#include "runner/witness/sources/gpu/cuda_dump.h"

namespace rankwatch {
namespace {

constexpr const char* kCudaDumpExtension = ".cudacore";

std::uint64_t KeptCudaDumpBytes(const std::filesystem::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() != kCudaDumpExtension) continue;
    const std::uint64_t size = entry.file_size(error);
    if (!error) bytes += size;
  }
  return bytes;
}

}  // namespace

CudaDumpSource::CudaDumpSource(Context context)
    : context_(std::move(context)),
      folder_(std::filesystem::absolute(context_.spec.core_folder())),
      prefix_(context_.scratch.filename().string() + "."),
      changes_(IN_CLOSE_WRITE) {
  std::filesystem::create_directories(folder_);
  changes_.Add(folder_);
  // The driver would expand a % in the run folder's name.
  const std::filesystem::path link = context_.scratch / "cores";
  std::filesystem::create_directory_symlink(folder_, link);
  auto& environment = context_.invocation.environment;
  environment["CUDA_ENABLE_COREDUMP_ON_EXCEPTION"] = "1";
  environment["CUDA_ENABLE_USER_TRIGGERED_COREDUMP"] = "1";
  environment["CUDA_COREDUMP_PIPE"] = context_.scratch / "dump-pipe.%p";
  environment["CUDA_COREDUMP_FILE"] = link / (prefix_ + "%p");
  // Without skip_abort a test that expects the error would die of it.
  environment.emplace("CUDA_COREDUMP_GENERATION_FLAGS",
                      "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,"
                      "skip_local_memory,skip_constbank_memory,skip_abort");
}

void CudaDumpSource::Record() {
  for (const std::string& name : std::exchange(closed_, {})) RecordDump(name);
}

void CudaDumpSource::OnTestEdge(TestEdge edge, const Session& /*session*/) {
  if ((edge == TestEdge::kPause || edge == TestEdge::kFailure) && Collect(false)) Record();
}

// The driver reads a pipe in each process that uses CUDA.
void CudaDumpSource::PrepareLastLook() {
  for (const ProcessRef& process : context_.tree.All()) {
    const Fd pipe = Fd::Open(context_.scratch / fmt::format("dump-pipe.{}", process->pid),
                             O_WRONLY | O_NONBLOCK);
    if (!process->examined && pipe.Get() >= 0 && write(pipe.Get(), "1\n", 2) > 0)
      requested_.insert(process->pid);
  }
}

// What is left was cut short, or written where inotify cannot be had.
void CudaDumpSource::Finish() {
  if (Collect(false)) Record();
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error))
    RecordDump(entry.path().filename());
}

bool CudaDumpSource::Collect(bool /*periodic*/) {
  for (const std::filesystem::path& file : changes_.Take().files) {
    std::error_code error;
    // The driver may first try whether it can write the file.
    if (!std::filesystem::is_empty(file, error) && !error) closed_.emplace_back(file.filename());
  }
  return !closed_.empty();
}

void CudaDumpSource::RecordDump(const std::string& name) {
  constexpr std::uint64_t kBudget = 1024UL * 1024 * 1024;
  if (!name.starts_with(prefix_)) return;
  // The process's next dump would truncate the file while it is read.
  const std::filesystem::path file = folder_ / ("reading." + name);
  std::error_code error;
  std::filesystem::rename(folder_ / name, file, error);
  const std::uint64_t size = std::filesystem::file_size(file, error);
  if (error || size == 0) return static_cast<void>(std::filesystem::remove(file, error));

  pb::Event event;
  pb::CudaDump& dump = *event.mutable_cuda_dump();
  dump = ReadCudaDump(file);
  dump.set_pid(static_cast<int>(KeyedNumber(name, prefix_).value_or(0)));
  dump.set_requested(requested_.erase(dump.pid()) > 0);
  if (!dump.requested()) dump.clear_warps();
  const ProcessRef process = context_.find(dump.pid());
  *dump.mutable_whereabouts() = (process ? process : context_.tree.Speaker())->Whereabouts();
  if (KeptCudaDumpBytes(folder_) + size <= kBudget) {
    const auto kept = folder_ / fmt::format("{}.{}{}", HostName(), dump.pid(), kCudaDumpExtension);
    std::filesystem::rename(file, kept, error);
    if (!error) dump.set_file(ValidText(kept.string()));
  }
  std::filesystem::remove(file, error);
  context_.agent_link.Record(std::move(event));
}

std::unique_ptr<EvidenceSource> MakeCudaDumpSource(const EvidenceSource::Context& context) {
  if (context.spec.listing() || !context.spec.cuda_dumps()) return nullptr;
  return std::make_unique<CudaDumpSource>(context);
}

}  // namespace rankwatch
