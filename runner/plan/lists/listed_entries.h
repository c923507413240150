#pragma once

#include <span>
#include <string>

#include "proto/plan.pb.h"
#include "runner/waiver/list_line.h"

namespace rankwatch {

// Adds an entry for each name among `lines`, made from `base`, and a waiver for each SKIP, XFAIL or
// their like. A repeated name keeps its first place and takes its last marks. A line for a platform
// that is not one of `platforms` is left out; but one for "smNN" requires that architecture
// instead. Throws InputError.
void AddListedEntries(pb::Plan& plan, std::span<const ListLine> lines, const pb::Entry& base,
                      std::span<const std::string> platforms);

}  // namespace rankwatch
