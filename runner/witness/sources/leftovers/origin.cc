#include "runner/witness/sources/leftovers/origin.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "runner/os/proc.h"
#include "runner/witness/model/cleanup_helpers.h"

namespace rankwatch {
namespace {

// A script may run one after another, and a test may run an inner one in its own process.
const Session* OwnSessionOf(const TrackedProcess& process) {
  return std::ranges::find(process.sessions | std::views::reverse, false, &Session::inner)->get();
}

}  // namespace

Origin OriginOf(const TrackedProcess& process) {
  if (RunsTests(process)) {
    const Session& own = *OwnSessionOf(process);
    return own.in_test ? Origin{&own, own.test, own.starting_fixture} : Origin{};
  }
  const TrackedProcess* below = nullptr;
  const TrackedProcess* top = &process;
  while (top->parent && !RunsTests(*top->parent)) below = std::exchange(top, top->parent.get());
  if (!top->parent) return {};
  const Session* session = OwnSessionOf(*top->parent);
  if (ServesAllTests(*top)) {
    // What a fork server starts is the test's that asked for it.
    const bool is_forked = below && !below->has_executed && top->IsPython();
    if (!is_forked) return {};
    top = below;
  }
  const pb::Whereabouts& born = top->born_in;
  if (born.tests().empty() || born.phase() == pb::Phase::collection) return {};
  return {session, born.tests(0), top->fixture_at_birth};
}

bool ServesAllTests(const TrackedProcess& process) {
  static const LazyRE2 kServer = {
      R"(multiprocessing\.forkserver import main|^(\S*/)?(orted|prte) |_inductor/compile_worker)",
      RE2::Latin1};
  return process.plumbing || IsCleanupHelper(process.pid) ||
         ((process.has_executed || !process.traced) &&
          RE2::PartialMatch(fmt::to_string(fmt::join(ReadWords(process.pid, "cmdline"), " ")),
                            *kServer));
}

}  // namespace rankwatch
