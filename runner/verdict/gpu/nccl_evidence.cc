#include "runner/verdict/gpu/nccl_evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runner/verdict/gpu/nccl_warnings.h"

namespace rankwatch {
namespace {

// Once an inner test is red, those that were not have nothing to do with it.
std::set<std::string> UnconcernedInnerTests(const GangRecord& gang, const std::string& id) {
  std::set<std::string> green;
  bool any_red = false;
  for (const pb::Event& event : gang.evidence.DuringAny({id})) {
    const pb::TestFinished& finished = event.test_finished();
    const pb::Whereabouts& died = event.ending().process().whereabouts();
    any_red = any_red || (died.tests_size() > 1 && died.in_session());
    if (finished.tests_size() != 2) continue;
    any_red = any_red || finished.result() == pb::TestFinished::FAILED;
    if (finished.result() != pb::TestFinished::FAILED) green.insert(finished.tests(1));
  }
  return any_red ? green : std::set<std::string>();
}

void AddLibrary(const pb::Library& library, auto& record) {
  if (!library.path().empty() &&
      std::ranges::count(record.libraries(), library.path(), &pb::Library::path) == 0) {
    *record.add_libraries() = library;
  }
}

// The first is as a rule the cause of the rest.
void AddNcclLine(pb::Finding& finding) {
  const auto& warnings = finding.nccl_warnings();
  if (warnings.empty()) return;
  const auto own = std::ranges::find_if(warnings, [&](const pb::NcclWarning& warning) {
    return warning.pid() == finding.pid() && warning.host() == finding.host();
  });
  const pb::NcclWarning& warning = own == warnings.end() ? warnings[0] : *own;
  const pb::Library& library = warning.library();
  finding.add_evidence(fmt::format(
      "NCCL{}{} had warned{}: {}", library.version().empty() ? "" : " " + library.version(),
      library.path().empty() ? "" : " (" + library.path() + ")",
      own == warnings.end() ? fmt::format(" in pid {} of rank {}", warning.pid(), warning.rank())
                            : "",
      warning.text()));
}

}  // namespace

void AddNcclEvidence(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  *finding.mutable_nccl_warnings() = NcclWarningsAt(gang, root.process.whereabouts());
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kLibraryLoaded})) {
    if (event.worker() == root.worker && event.library_loaded().pid() == root.process.pid())
      AddLibrary(event.library_loaded().library(), finding);
  }
  for (const pb::NcclWarning& warning : finding.nccl_warnings())
    AddLibrary(warning.library(), finding);
  AddNcclLine(finding);
}

void AddNcclEvidenceOfTest(const GangRecord& gang, pb::TestResult& result) {
  pb::Whereabouts where;
  where.add_tests(result.id());
  *result.mutable_nccl_warnings() =
      NcclWarningsAt(gang, where, UnconcernedInnerTests(gang, result.id()));
  for (const pb::NcclWarning& warning : result.nccl_warnings())
    AddLibrary(warning.library(), result);
  const bool in_collection = result.phase() == pb::Phase::collection;
  for (const pb::Event& event : gang.evidence.DuringAny({in_collection ? "" : result.id()}))
    AddLibrary(event.library_loaded().library(), result);
}

}  // namespace rankwatch
