#include "runner/witness/sources/leftovers/leftover_source.h"

#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <set>

#include "proto/fixtures.h"
#include "runner/os/proc.h"
#include "runner/os/process/descriptors.h"
#include "runner/text/utf8.h"
#include "runner/witness/snapshot/socket_table.h"
#include "runner/witness/sources/leftovers/claims.h"
#include "runner/witness/sources/leftovers/obstacles.h"
#include "runner/witness/sources/leftovers/own_files.h"

namespace rankwatch {

namespace {

std::uint64_t InodeOf(pid_t pid, int fd) {
  return ReadDescriptor(pid, fd).value_or(Descriptor{}).inode;
}

bool IsTcp(pid_t pid, int fd) {
  std::array<char, 32> protocol{};
  getxattr(ProcPath(pid, "fd/" + std::to_string(fd)).c_str(), "system.sockprotoname",
           protocol.data(), protocol.size() - 1);
  return std::string_view(protocol.data()).starts_with("TCP");
}

// A fork has its parent's too.
std::set<std::uint64_t> OwnSockets(const TrackedProcess& process) {
  std::set<std::uint64_t> sockets;
  for (const Descriptor& held : ReadDescriptors(process.pid)) {
    if (held.kind == Descriptor::Kind::kSocket) sockets.insert(held.inode);
  }
  if (sockets.empty() || !process.parent) return sockets;
  for (const Descriptor& held : ReadDescriptors(process.parent->pid)) sockets.erase(held.inode);
  return sockets;
}

class LeftoverSource : public EvidenceSource {
 public:
  explicit LeftoverSource(const Context& context)
      : context_(context), cleans_(context.spec.entry().clean_leftovers()) {}

  bool Collect(bool periodic) override {
    if (periodic) claims_.Review();
    if (periodic) files_.ReadRemovals();
    return false;
  }

  void OnRequest(const ProcessRef& process, const ResourceRequest& request) override {
    // MPI keeps these for as long as the test's process runs.
    static const LazyRE2 kOfMpi = {"/(vader|sm)_segment\\.", RE2::Latin1};

    struct stat file{};
    const bool exists = !request.path.empty() && lstat(request.path.c_str(), &file) == 0;
    if (request.path.empty() && !IsTcp(process->pid, request.socket)) return;
    if (exists || request.port != 0) obstacles_.NoteRequest(process, request, file.st_ino);
    const Origin origin = exists ? Origin{} : OriginOf(*process);
    if (!origin.session) return;
    if (request.path.empty()) {
      if (RunsTests(*process)) MadeBy(origin).sockets.insert(InodeOf(process->pid, request.socket));
    } else if (!RE2::PartialMatch(request.path, *kOfMpi) && files_.Add(request.path)) {
      for (auto& [key, made] : made_) made.files.erase(request.path);
      MadeBy(origin).files[request.path] = process->pid;
    }
  }

  void OnUnfinished(const Session& session, const pb::Leftover& leftover) override {
    if (session.inner || !session.in_test) return;
    MadeBy({&session, session.test, leftover.fixture()}).running.push_back(leftover);
  }

  void OnFixtureEnd(const Session& session, const std::string& fixture) override {
    if (session.inner) return;
    claims_.ReviewUsersOf(fixture);
    ended_.emplace(&session, fixture);
  }

  void OnTestEdge(TestEdge edge, const Session& session) override {
    if (session.inner) return;
    if (edge == TestEdge::kStart) obstacles_.Forget(session);
    if (edge == TestEdge::kPause) obstacles_.CountDescriptors(session);
    if (edge == TestEdge::kFailure) obstacles_.Record(session);
    if (edge == TestEdge::kFinish && session.in_test) ClaimAfterTest(session);
    if (edge == TestEdge::kSessionEnd) claims_.Close(session);
    // pytest pauses before each test, once every rank has left the last.
    const bool is_between = session.kind == Session::Kind::kPausing
                                ? edge == TestEdge::kPause && !session.in_test
                                : edge == TestEdge::kFinish && context_.spec.entry().ranks() == 1;
    if (cleans_ && is_between) Clean(false);
  }

  void OnProcess(const ProcessEvent& event) override {
    using Kind = ProcessEvent::Kind;
    if (event.kind == Kind::kGone) claims_.Review();
    if (event.kind != Kind::kSnapshot &&
        (event.kind != Kind::kFailingExit || !RunsTests(event.process)))
      return;
    for (const auto& session : context_.tree.Sessions()) obstacles_.Record(*session);
  }

  bool ProlongsPause() const override {
    // A process that sleeps in a driver may never die.
    return MonotonicNow() < last_kill_ + (30 * kSecond) &&
           std::ranges::any_of(
               killed_, [&](const ProcessRef& one) { return context_.tree.Find(one->pid) == one; });
  }

  // The tests that died have had no end.
  void Finish() override {
    for (const auto& [key, made] : made_) ClaimFiles(made, {});
    if (cleans_ || context_.spec.entry().cleans_at_end()) Clean(true);
  }

 private:
  // A session with its test or, before that, its fixture.
  using Key = std::pair<const Session*, std::string>;
  struct Made {
    Origin origin;
    std::map<std::string, pid_t> files;
    std::vector<pb::Leftover> running;  // Threads and alarms.
    std::set<std::uint64_t> sockets;    // That the test's own process has bound.
  };

  static Key KeyOf(const Origin& origin) {
    return {origin.session, origin.fixture.empty() ? origin.test : origin.fixture};
  }

  Made& MadeBy(const Origin& origin) {
    Made& made = made_[KeyOf(origin)];
    made.origin = origin;
    return made;
  }

  Claims::Claim ClaimOf(pb::Leftover::Kind kind, const std::string& name, const Origin& origin,
                        const ProcessRef& process, const std::vector<std::string>& fixtures) const {
    Claims::Claim claim{.origin = origin, .process = process, .fixtures = fixtures};
    claim.leftover.set_kind(kind);
    claim.leftover.set_name(ValidText(name));
    claim.leftover.set_fixture(FixtureName(origin.fixture));
    if (process) claim.leftover.set_pid(process->pid);

    return claim;
  }

  void ClaimAfterTest(const Session& session) {
    claims_.Review();
    std::set<Key> due;
    std::erase_if(ended_,
                  [&](const Key& key) { return key.first == &session && due.insert(key).second; });
    const bool has_births =
        std::exchange(births_[&session], context_.tree.Births()) != context_.tree.Births();
    const ProcessRef own = context_.tree.Find(session.pid);
    if (due.empty() && !has_births && made_.empty() && (!own || own->gpu_bytes == 0)) return;
    due.emplace(&session, session.test);
    std::vector<std::string> fixtures(session.holders.begin(), session.holders.end());
    std::erase_if(fixtures, [&](const std::string& one) { return due.contains({&session, one}); });
    listeners_.reset();
    for (const ProcessRef& process :
         has_births || due.size() > 1 ? context_.tree.All() : std::vector<ProcessRef>()) {
      if (process->examined || RunsTests(*process) ||
          (process->fixture_pid != 0 && due.size() == 1))
        continue;
      if (const Origin origin = OriginOf(*process); due.contains(KeyOf(origin)))
        ClaimProcess(process, origin, fixtures);
    }
    for (const Key& key : due) {
      const auto made = made_.extract(key);
      if (!made) continue;
      ClaimFiles(made.mapped(), fixtures);
      if (own) ClaimInOwnProcess(own, made.mapped(), fixtures);
    }
    if (own) ClaimGpuGrowth(own, session, fixtures);
  }

  void ClaimProcess(const ProcessRef& process, const Origin& origin,
                    const std::vector<std::string>& fixtures) {
    const std::optional<ProcStat> stat = ReadStat(process->pid);
    if (!stat || stat->state == 'Z' || process->sent.contains(SIGKILL)) return;
    const pb::Process sketch = context_.sketch(*process);
    Claims::Claim claim = ClaimOf(pb::Leftover::process, sketch.label(), origin, process, fixtures);
    claim.leftover.set_bytes(stat->resident_bytes);
    claim.command = sketch.command();
    claims_.Add(std::move(claim));
    ClaimPorts(process, OwnSockets(*process), origin, fixtures);
    if (process->gpu_bytes > 0) ClaimGpuBytes(process, process->gpu_bytes, origin, fixtures);
  }

  // Those that a fixture may yet turn out to own are spared, unless `all`.
  void Clean(bool all) {
    std::erase_if(killed_,
                  [&](const ProcessRef& one) { return context_.tree.Find(one->pid) != one; });
    for (const Claims::Claim* claim : claims_.TakeForCleaning(all)) {
      if (!claim->process) unlink(claim->path.c_str());
      if (claim->leftover.kind() != pb::Leftover::process) continue;
      claim->process->plumbing = true;  // Its end is nobody's failure.
      kill(claim->process->pid, SIGKILL);
      killed_.push_back(claim->process);
      last_kill_ = MonotonicNow();
    }
  }

  void ClaimPorts(const ProcessRef& process, const std::set<std::uint64_t>& sockets,
                  const Origin& origin, const std::vector<std::string>& fixtures) {
    if (sockets.empty()) return;
    if (!listeners_) listeners_ = TcpListeners();
    for (const TcpSocket& listener : *listeners_) {
      if (!sockets.contains(listener.inode)) continue;
      Claims::Claim claim =
          ClaimOf(pb::Leftover::port, listener.local.Text(), origin, process, fixtures);
      claim.inode = listener.inode;
      claims_.Add(std::move(claim));
    }
  }

  void ClaimFiles(const Made& made, const std::vector<std::string>& fixtures) {
    constexpr int kMostTold = 64;

    for (int count = 0; const auto& [path, pid] : made.files) {
      struct stat file{};
      if (!files_.Take(path) || lstat(path.c_str(), &file) != 0) continue;
      Claims::Claim claim =
          ClaimOf(pb::Leftover::shared_memory, path, made.origin, nullptr, fixtures);
      claim.leftover.set_pid(pid);
      claim.leftover.set_bytes(file.st_size);
      claim.is_told = ++count <= kMostTold;
      claim.path = path;
      claim.inode = file.st_ino;
      claims_.Add(std::move(claim));
    }
  }

  void ClaimInOwnProcess(const ProcessRef& own, const Made& made,
                         const std::vector<std::string>& fixtures) {
    ClaimPorts(own, made.sockets, made.origin, fixtures);
    for (const pb::Leftover& running : made.running) {
      if (running.kind() == pb::Leftover::thread && !ReadThreadStat(own->pid, running.tid()))
        continue;
      Claims::Claim claim = ClaimOf(running.kind(), running.name(), made.origin, own, fixtures);
      claim.leftover.set_tid(running.tid());
      claim.leftover.set_due_s(running.due_s());
      claims_.Add(std::move(claim));
    }
  }

  // A test that sets up a fixture may have taken the memory for that.
  void ClaimGpuGrowth(const ProcessRef& own, const Session& session,
                      const std::vector<std::string>& fixtures) {
    constexpr std::uint64_t kLeastGrowth = 256 * 1024UL * 1024;
    const std::uint64_t before = std::exchange(gpu_bytes_[own->pid], own->gpu_bytes);
    const std::vector<std::string> used(session.fixtures.begin(), session.fixtures.end());
    const bool has_same_fixtures = std::exchange(last_fixtures_, used) == used || used.empty();
    if (own->gpu_bytes >= before + kLeastGrowth && has_same_fixtures)
      ClaimGpuBytes(own, own->gpu_bytes - before, {&session, session.test}, fixtures);
  }

  void ClaimGpuBytes(const ProcessRef& process, std::uint64_t bytes, const Origin& origin,
                     const std::vector<std::string>& fixtures) {
    Claims::Claim claim =
        ClaimOf(pb::Leftover::gpu_memory, "GPU memory", origin, process, fixtures);
    claim.leftover.set_bytes(bytes);
    claims_.Add(std::move(claim));
  }

  Context context_;
  bool cleans_;
  Claims claims_{context_.tree, context_.agent_link};
  Obstacles obstacles_{context_, claims_};
  std::map<Key, Made> made_;  // By tests and fixtures that have not ended.
  OwnFiles files_;
  std::set<Key> ended_;  // The fixtures that have, in the running tests.
  std::map<const Session*, std::uint64_t> births_;
  std::map<pid_t, std::uint64_t> gpu_bytes_;
  std::vector<std::string> last_fixtures_;
  std::optional<std::vector<TcpSocket>> listeners_;  // Read once for each test.
  std::vector<ProcessRef> killed_;
  Nanos last_kill_ = 0;
};

}  // namespace

std::unique_ptr<EvidenceSource> MakeLeftoverSource(const EvidenceSource::Context& context) {
  return context.spec.listing() || context.spec.wireup()
             ? nullptr
             : std::make_unique<LeftoverSource>(context);
}

}  // namespace rankwatch
