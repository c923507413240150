// NCCL's warnings, and the libraries that were loaded, of a finding or of a failed test.
#pragma once

#include "runner/report/sections/section.h"

namespace rankwatch {

using LoadedLibraries = google::protobuf::RepeatedPtrField<pb::Library>;

// A row for each distinct warning: "ranks 0-3, 8 times: " and its text.
Section NcclSection(const pb::Finding& finding, Detail detail);
Section NcclSectionOfTest(const pb::TestResult& test);

// In brief the only library is NCCL, except for a `gpu_fault`.
Section LibrariesSection(const pb::Finding& finding, Detail detail);
Section LibrariesSectionOfTest(const pb::TestResult& test, Detail detail);

SectionTable LibraryTable(const LoadedLibraries& libraries);

}  // namespace rankwatch
