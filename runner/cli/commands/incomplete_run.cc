#include "runner/cli/commands/incomplete_run.h"

#include <fmt/format.h>

#include <iostream>

#include "runner/report/text/printable.h"

namespace rankwatch {

void WarnAboutRun(const std::filesystem::path& run, std::string_view warning) {
  std::cerr << PrintableLine(fmt::format("rankwatch: warning: {}: {}", run.string(), warning)) +
                   "\n";
}

void WarnIfIncomplete(const std::filesystem::path& run, const pb::Report& report) {
  for (const pb::Problem& problem : report.problems()) {
    if (problem.entry().empty()) WarnAboutRun(run, "incomplete: " + problem.summary());
  }
}

}  // namespace rankwatch
