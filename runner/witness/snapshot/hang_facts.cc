#include "runner/witness/snapshot/hang_facts.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "runner/os/elf_image.h"
#include "runner/os/proc.h"
#include "runner/stack/frames.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

void AddDeletedFiles(pb::Process& snapshot) {
  static const LazyRE2 kDeleted = {R"((/.*) \(deleted\))", RE2::Latin1};
  // These never had a name, or their makers remove it at once.
  static const LazyRE2 kUsual = {
      R"(^/(memfd:|SYSV|dev/zero|anon_|\[)|/(sem\.|pym-|torch_\d|nccl-|ffi|#\d|(vader|sm)_segment|__KMP|open_mpi|cuda\.)[^/]*$)",
      RE2::Latin1};
  constexpr int kMost = 8;
  for (const MapsLine& line : ReadMaps(snapshot.pid())) {
    std::string path;
    if (!line.path.ends_with(')') || !RE2::FullMatch(line.path, *kDeleted, &path) ||
        RE2::PartialMatch(path, *kUsual))
      continue;
    if (snapshot.deleted_files_size() < kMost &&
        std::ranges::count(snapshot.deleted_files(), ValidText(path)) == 0)
      snapshot.add_deleted_files(ValidText(path));
  }
}

void MarkNcclCopies(pb::Process& snapshot) {
  static std::map<std::string, bool> known;  // The processes of one tree share most modules.
  const auto is_in_nccl = [](const pb::Thread& thread) {
    return HasFunction(thread.native_stack(), "p?nccl[A-Z].*");
  };
  if (std::ranges::none_of(snapshot.threads(), is_in_nccl)) return;
  for (pb::Module& module : *snapshot.mutable_modules()) {
    const auto [one, is_new] = known.try_emplace(module.path());
    if (is_new) {
      one->second =
          ElfImage(std::filesystem::path(module.path()))
              .FindSymbol([](const auto& symbol) { return symbol.name == "ncclCommInitRank"; })
              .has_value();
    }
    module.set_has_nccl(one->second);
  }
}

}  // namespace

void AddHangFacts(const TrackedProcess& process, Nanos since, Nanos now, pb::Process& snapshot) {
  snapshot.set_threads_at_fork(process.threads_at_fork);
  for (const auto& [pid, time] : process.quiet_exits) {
    if (time < since) continue;
    pb::QuietExit& exit = *snapshot.add_quiet_exits();
    exit.set_pid(pid);
    exit.set_age_s(ToSeconds(now - time));
  }
  AddDeletedFiles(snapshot);
  MarkNcclCopies(snapshot);
}

}  // namespace rankwatch
