#pragma once

#include <filesystem>
#include <string_view>

#include "proto/report.pb.h"

namespace rankwatch {

// Warns on stderr of a stored run that a command leans on.
void WarnAboutRun(const std::filesystem::path& run, std::string_view warning);

// Does so with each reason why the run as a whole is incomplete.
void WarnIfIncomplete(const std::filesystem::path& run, const pb::Report& report);

}  // namespace rankwatch
