#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <map>

#include "runner/cluster/link/mpi_module.h"
#include "worker/mpi/library.h"

namespace rankwatch {
namespace {

// Whether the process has joined, and so means to outlive its peers.
bool joined = false;

// Under srun, MPI_Init can return while a peer's has not yet set up its receivers, and a message
// then crashes that peer. A fence that carries no data does not prevent that; one that collects
// data does.
void AwaitAllRanks() {
  // A pmix_info_t that holds a flag, with room for the rest of its union.
  struct Option {
    std::array<char, 512> key = {"pmix.collect"};
    std::uint32_t directives = 0;
    alignas(8) std::uint16_t type = 1;
    alignas(8) bool flag = true;
    std::array<char, 63> rest{};
  };
  using Fence = int (*)(const void* ranks, size_t rank_count, const Option* options, size_t count);
  void* pmix = dlopen("libpmix.so.2", RTLD_NOW | RTLD_NOLOAD);
  if (!pmix || std::getenv("OMPI_COMM_WORLD_SIZE")) return;
  const Option collect;
  reinterpret_cast<Fence>(dlsym(pmix, "PMIx_Fence"))(nullptr, 0, &collect, 1);
}

// Open MPI 4 warns of a dead peer through mpirun, and waits for it, while mpirun sleeps until it
// kills the job. Setting the parameter before MPI_Init would also hide why that fails.
void SilenceOpenMpi4() {
  if (auto* quiet = static_cast<bool*>(dlsym(RTLD_DEFAULT, "orte_execute_quiet"))) *quiet = true;
}

class MpiTransport : public Transport {
 public:
  void Send(int to, std::string bytes) override {
    Transfer& outgoing = outgoing_.emplace_back(Transfer{std::move(bytes)});
    MPI_Isend(outgoing.bytes.data(), static_cast<int>(outgoing.bytes.size()), MPI_BYTE, to, 0,
              MPI_COMM_WORLD, &outgoing.request);
  }

  // MPI_Recv would spin a whole core, and never return if the sender died half-way.
  std::optional<Message> Receive() override {
    int arrived = 1;
    while (arrived) {
      MPI_Status status;
      MPI_Message match = MPI_MESSAGE_NULL;
      if (MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &match, &status) !=
              MPI_SUCCESS ||
          !arrived)
        break;
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      Transfer& incoming =
          incoming_[status.MPI_SOURCE].emplace_back(Transfer{std::string(size, '\0')});
      MPI_Imrecv(incoming.bytes.data(), size, MPI_BYTE, &match, &incoming.request);
    }
    for (auto& [from, queue] : incoming_) {
      if (queue.empty() || !IsDone(queue.front().request)) continue;
      Message message{from, std::move(queue.front().bytes)};
      queue.pop_front();
      return message;
    }
    return std::nullopt;
  }

  size_t Backlog() override {
    outgoing_.remove_if([](Transfer& outgoing) { return IsDone(outgoing.request); });
    size_t bytes = 0;
    for (const Transfer& outgoing : outgoing_) bytes += outgoing.bytes.size();
    return bytes;
  }

  void Finish() override { MPI_Finalize(); }

 private:
  struct Transfer {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool IsDone(MPI_Request& request) {
    int done = 0;
    return MPI_Test(&request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done;
  }

  std::list<Transfer> outgoing_;
  std::map<int, std::list<Transfer>> incoming_;
};

}  // namespace
}  // namespace rankwatch

// Takes the place of the library's own. Open MPI 5 calls it when a peer's socket closes, whatever
// the world's error handler. Its fault-tolerant mode is no way out: that tells Slurm, which kills
// the step. NOLINTNEXTLINE(readability-identifier-naming): Open MPI's name.
extern "C" void ompi_mpi_errors_are_fatal_comm_handler(MPI_Comm* world, int* error,
                                                       const char* call) {
  if (rankwatch::joined) return;
  const auto fatal =
      reinterpret_cast<MPI_Comm_errhandler_function*>(rankwatch::MpiSymbol(__func__));
  fatal(world, error, call, nullptr);
}

void RankwatchJoinWorld(const std::filesystem::path& launchers_folder, rankwatch::MpiWorld& world) {
  world.mistake = rankwatch::OpenMpi(launchers_folder);
  if (!world.mistake.empty()) return;
  world.library = rankwatch::MpiLibraryPath();
  MPI_Init(nullptr, nullptr);
  rankwatch::AwaitAllRanks();
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_size(MPI_COMM_WORLD, &world.size);
  rankwatch::joined = true;
  rankwatch::SilenceOpenMpi4();
  world.transport = std::make_unique<rankwatch::MpiTransport>();
}
