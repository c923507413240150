#include "runner/report/sections/nccl_sections.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "runner/report/text/printable.h"
#include "runner/text/counted.h"
#include "runner/text/library_names.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using LoggedWarnings = google::protobuf::RepeatedPtrField<pb::NcclWarning>;

// The first warning is the cause, and later ones are its echoes.
constexpr size_t kBriefNcclRows = 5;

Section SectionOfWarnings(const LoggedWarnings& warnings) {
  struct Logged {
    std::string_view text;
    std::vector<int> ranks;
    size_t times = 0;
  };
  std::vector<Logged> distinct;
  std::map<std::string_view, size_t> positions;
  for (const pb::NcclWarning& warning : warnings) {
    const auto [position, is_new] = positions.try_emplace(warning.text(), distinct.size());
    if (is_new) distinct.push_back({.text = warning.text()});
    distinct[position->second].ranks.push_back(warning.rank());
    distinct[position->second].times += 1 + warning.repeats();
  }
  Section section{.label = "nccl", .title = "NCCL", .brief_rows = kBriefNcclRows};
  for (const Logged& logged : distinct) {
    const bool repeated = logged.times > logged.ranks.size();
    section.rows.push_back(fmt::format("{}{}: {}", RanksPhrase(logged.ranks),
                                       repeated ? ", " + Counted(logged.times, "time") : "",
                                       PrintableLine(logged.text)));
  }
  return section;
}

// The library that warned comes first.
Section SectionOfLibraries(const LoggedWarnings& warnings, const LoadedLibraries& libraries,
                           bool only_nccl) {
  Section section{.label = "loaded", .brief_rows = kBriefNcclRows};
  std::set<std::pair<std::string_view, std::string_view>> told;
  const auto add = [&](const pb::Library& library) {
    if (library.path().empty() && library.version().empty()) return;
    if (!told.emplace(library.path(), library.version()).second) return;
    section.rows.push_back(
        fmt::format("{} {}{}{}", library.name(),
                    library.version().empty() ? "of unknown version" : library.version(),
                    library.path().empty() ? "" : " at ", library.path()));
  };
  for (const pb::NcclWarning& warning : warnings) add(warning.library());
  for (const pb::Library& library : libraries) {
    if (!only_nccl || library.name() == kNcclName) add(library);
  }
  return section;
}

}  // namespace

Section NcclSection(const pb::Finding& finding, Detail /*detail*/) {
  return SectionOfWarnings(finding.nccl_warnings());
}

Section NcclSectionOfTest(const pb::TestResult& test) {
  return SectionOfWarnings(test.nccl_warnings());
}

Section LibrariesSection(const pb::Finding& finding, Detail detail) {
  const bool blames_gpu = finding.cause() == pb::Cause::gpu_fault;
  Section section = SectionOfLibraries(finding.nccl_warnings(), finding.libraries(),
                                       detail == Detail::kBrief && !blames_gpu);
  if (blames_gpu || finding.cause() == pb::Cause::nccl_error) section.title = "Loaded";
  if (detail == Detail::kFull) section.table = LibraryTable(finding.libraries());
  return section;
}

Section LibrariesSectionOfTest(const pb::TestResult& test, Detail detail) {
  return SectionOfLibraries(test.nccl_warnings(), test.libraries(), detail == Detail::kBrief);
}

SectionTable LibraryTable(const LoadedLibraries& libraries) {
  SectionTable table{
      .title = "Libraries", .columns = {"Library", "Version", "Path"}, .ends_in_code = true};
  for (const pb::Library& library : libraries) {
    table.rows.push_back({library.name(),
                          library.version().empty() ? "not known" : library.version(),
                          library.path()});
  }
  return table;
}

}  // namespace rankwatch
