#pragma once

#include "runner/plan/suite/entry_draft.h"
#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// Reads the keys of an entry, or of `defaults`, into `draft`. Each replaces what is there, except
// that `env` adds to it. Throws InputError for an unknown key or a bad value.
void ReadEntryKeys(const YamlValue& map, EntryDraft& draft);

}  // namespace rankwatch
