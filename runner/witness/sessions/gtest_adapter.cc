#include <optional>
#include <set>

#include "runner/witness/sessions/gtest_lines.h"
#include "runner/witness/sessions/gtest_listing.h"
#include "runner/witness/sessions/lone_test.h"
#include "runner/witness/sessions/session_adapter.h"

namespace rankwatch {
namespace {

// A launch of GoogleTest lists its tests, or tells of them through rankwatch's listener, or is
// followed by the lines that it prints.
class GtestAdapter : public SessionAdapter {
 public:
  using SessionAdapter::SessionAdapter;

  void Prepare() override {
    const auto& [spec, scratch, invocation, tree, log, tail] = Worker();
    // It hides the lines that tell which test runs.
    std::erase_if(invocation.command,
                  [](const auto& word) { return word.starts_with("--gtest_brief"); });
    invocation.environment.erase("GTEST_BRIEF");
    if (spec.listing()) return AskForGtestListing(invocation, scratch);
    if (spec.entry().listens()) invocation.environment["RANKWATCH_LISTENER"] = "1";
    if (spec.unfiltered()) return;
    if (IsStockRank()) invocation.environment["TEST_PREMATURE_EXIT_FILE"] = ExitGuard();
    SelectGtestTests(spec, invocation, scratch);
  }

  // MPI programs often let only rank 0 print, so a rank counts as a lone test until it does.
  void OnLaunch(TrackedProcess& first) override {
    const pb::WorkerSpec& spec = Worker().spec;
    if (!spec.listing() && !spec.entry().listens()) lines_.emplace(spec, first, Worker().log);
    if (IsStockRank() && spec.known_tests_size() == 1)
      StartLoneTest(spec.known_tests(0), first, Worker().log).exit_guard = ExitGuard();
  }

  // Each test's lines are passed on before the line that ends it is acted on.
  void OnOutput(std::string_view bytes) override {
    if (!lines_) return SessionAdapter::OnOutput(bytes);
    while (!bytes.empty()) {
      const size_t mark = bytes.find("] ");
      const size_t line_end = mark == std::string_view::npos ? mark : bytes.find('\n', mark);
      const std::string_view piece = bytes.substr(0, std::min(line_end, bytes.size()) + 1);
      bytes.remove_prefix(piece.size());
      Worker().tail.HearWorker(piece, *Worker().tree.First());
      const std::string lines(text_.Append(piece));
      for (size_t start = 0, end = 0; start < lines.size(); start = end) {
        end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
        if (lines_->Read(std::string_view(lines).substr(start, end - start)))
          Worker().tail.Worker().ForgetTail();
      }
    }
  }

  void OnExit(TrackedProcess& first, WaitStatus status) override {
    const auto& [spec, scratch, invocation, tree, log, tail] = Worker();
    if (spec.listing() && status.Succeeded()) {
      if (auto listing = ReadGtestListing(invocation, scratch))
        RecordListing(*std::move(listing), first);
    }
    Session* session = LoneSessionAtExit(first);
    if (!session) return;
    // The status does not tell a pass from a skip, so a silent rank leaves that to rank 0.
    FinishLoneTest(*session, status,
                   spec.rank() > 0 ? pb::TestFinished::SKIPPED : pb::TestFinished::PASSED,
                   tail.OfWorker(), log);
    pb::SessionFinished end;
    end.set_exit_status(status.ExitCode());
    log.Close(first, *session, std::move(end));
  }

 private:
  bool IsStockRank() const {
    return Worker().spec.entry().ranks() > 1 && !Worker().spec.entry().listens();
  }

  std::filesystem::path ExitGuard() const { return Worker().scratch / "running"; }

  // The disabled tests are recorded as skipped.
  void RecordListing(GtestListing listing, TrackedProcess& process) const {
    SessionLog& log = Worker().log;
    const std::shared_ptr<Session> session = log.Open(process, Session::Kind::kRunningOn);
    std::set<std::string> left_out;
    if (Worker().spec.selection().has_part()) {
      std::set<std::string> ids;
      for (const pb::TestName& test : listing.tests.tests()) ids.insert(test.id());
      left_out = log.Divide(ids);
      auto& tests = *listing.tests.mutable_tests();
      const auto is_of_others = [&](const pb::TestName& test) {
        return left_out.contains(test.id());
      };
      tests.erase(std::remove_if(tests.begin(), tests.end(), is_of_others), tests.end());
    }
    left_out.merge(log.Vet(*session, listing.tests));
    pb::TestsCollected kept;
    for (pb::TestName& test : *listing.tests.mutable_tests()) {
      if (!left_out.contains(test.id())) *kept.add_tests() = std::move(test);
    }
    log.Collected(*session, std::move(kept));
    for (const std::string& test : listing.disabled) {
      if (left_out.contains(test)) continue;
      pb::TestFinished result;
      result.add_tests(test);
      result.set_result(pb::TestFinished::SKIPPED);
      result.set_skip_reason("disabled");
      log.Finish(*session, std::move(result));
    }
    log.Close(process, *session);
  }

  std::optional<GtestLines> lines_;
  LineBuffer text_;
};

}  // namespace

SessionAdapter::Maker Define(RowOf<SessionAdapter::Maker, pb::Framework::gtest> /*key*/) {
  return SessionAdapter::Make<GtestAdapter>;
}

}  // namespace rankwatch
