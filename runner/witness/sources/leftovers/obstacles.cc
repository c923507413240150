#include "runner/witness/sources/leftovers/obstacles.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "runner/os/proc.h"
#include "runner/os/process/descriptors.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"
#include "runner/witness/snapshot/process_snapshotter.h"
#include "runner/witness/snapshot/socket_table.h"

namespace rankwatch {

void Obstacles::NoteRequest(const ProcessRef& process, const ResourceRequest& request,
                            std::uint64_t inode) {
  constexpr size_t kMostWanted = 16;
  std::shared_ptr<Session> session = process->EnclosingSession();
  while (session && session->inner) session = session->outer;
  if (!session || !session->in_test) return;
  auto& wanted = wanted_[session.get()];
  if (wanted.size() == kMostWanted) wanted.erase(wanted.begin());
  wanted.emplace_back(process, request, inode);
}

void Obstacles::CountDescriptors(const Session& session) {
  // From Linux 6.2 the folder's size is their number, which spares listing thousands.
  struct stat folder{};
  stat(ProcPath(session.pid, "fd").c_str(), &folder);
  const std::uint64_t open =
      folder.st_size > 0 ? folder.st_size : NumberedEntries(ProcPath(session.pid, "fd")).size();
  Growth& growth = descriptors_[session.pid];
  if (growth.open > 0 && open > growth.open && session.in_test)
    growth.by_test[session.test] += open - growth.open;
  growth.open = open;
}

void Obstacles::Record(const Session& session) {
  if (session.inner || !session.in_test) return;
  std::vector<std::optional<pb::Obstacle>> found = {OfDescriptors(session)};
  std::set<std::pair<std::string, int>> seen;
  for (const auto& [process, request, inode] : std::exchange(wanted_[&session], {})) {
    if (seen.emplace(request.path, request.port).second)
      found.push_back(request.path.empty() ? OfPort(*process, request.port)
                                           : OfFile(request.path, inode));
  }
  for (const std::optional<pb::Obstacle>& obstacle : found) {
    if (!obstacle) continue;
    pb::Event event;
    *event.mutable_obstacle() = *obstacle;
    event.mutable_obstacle()->set_test(session.test);
    if (obstacle->earlier_test() == session.test) event.mutable_obstacle()->clear_earlier_test();
    context_.agent_link.Record(std::move(event));
  }
}

std::optional<pb::Obstacle> Obstacles::OfPort(const TrackedProcess& asker, int port) const {
  const std::vector<TcpSocket> listeners = TcpListeners();
  const auto listener =
      std::ranges::find_if(listeners, [&](const TcpSocket& one) { return one.local.port == port; });
  if (listener == listeners.end()) return std::nullopt;
  const auto holds = [&](pid_t pid) { return HoldsSocket(pid, listener->inode); };
  const Claims::Claim* claim = claims_.Find(
      [&](const Claims::Claim& one) { return one.process && one.inode == listener->inode; });
  if (!claim && holds(asker.pid)) return std::nullopt;
  const std::vector<ProcessRef> tree = context_.tree.All();
  const auto own = std::ranges::find_if(tree, holds, &TrackedProcess::pid);
  pb::Obstacle obstacle;
  obstacle.set_kind(pb::Obstacle::PORT);
  obstacle.set_detail(fmt::format("port {} is held by", port));
  obstacle.set_outside(own == tree.end());
  if (own != tree.end()) {
    obstacle.set_pid((*own)->pid);
    // A server may begin to listen only after its test has ended.
    const Claims::Claim* left = claim ? claim : claims_.Find([&](const Claims::Claim& one) {
      return one.process == *own && !RunsTests(**own);
    });
    if (left) obstacle.set_earlier_test(left->origin.test);
  } else {
    const std::vector<int> all = NumberedEntries("/proc");
    if (const auto stranger = std::ranges::find_if(all, holds); stranger != all.end())
      obstacle.set_pid(*stranger);
  }
  // A stranger's arguments are not this run's to store.
  if (own != tree.end()) ReadCommand(obstacle.pid(), *obstacle.mutable_command());
  if (const auto stat = obstacle.outside() ? ReadStat(obstacle.pid()) : std::nullopt)
    obstacle.add_command(ValidText(stat->name));
  return obstacle;
}

pb::Obstacle Obstacles::OfFile(const std::string& path, std::uint64_t inode) const {
  pb::Obstacle obstacle;
  obstacle.set_kind(pb::Obstacle::FILE);
  obstacle.set_detail(ValidText(path) + " was there already");
  if (const Claims::Claim* claim = claims_.Find(
          [&](const Claims::Claim& one) { return one.path == path && one.inode == inode; }))
    obstacle.set_earlier_test(claim->origin.test);
  return obstacle;
}

std::optional<pb::Obstacle> Obstacles::OfDescriptors(const Session& session) {
  CountDescriptors(session);
  const Growth& growth = descriptors_[session.pid];
  rlimit limit{};
  if (prlimit(session.pid, RLIMIT_NOFILE, nullptr, &limit) != 0 ||
      growth.open < limit.rlim_cur - (limit.rlim_cur / 8))
    return std::nullopt;
  pb::Obstacle obstacle;
  obstacle.set_kind(pb::Obstacle::DESCRIPTORS);
  obstacle.set_detail(
      fmt::format("the test's process had {} open files, and its limit (ulimit -n) is {}",
                  growth.open, limit.rlim_cur));
  const auto most =
      std::ranges::max_element(growth.by_test, {}, [](const auto& one) { return one.second; });
  if (most != growth.by_test.end() && most->second >= growth.open / 4)
    obstacle.set_earlier_test(most->first);
  return obstacle;
}

}  // namespace rankwatch
