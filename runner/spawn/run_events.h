// The events in which rankwatch tells of itself, under `run` and under `exec`.
#pragma once

#include <sys/signalfd.h>

#include <string_view>

#include "proto/journal.pb.h"
#include "runner/os/clock.h"

namespace rankwatch {

// The first event of a journal, with no time yet.
pb::Event StartOfRun(const pb::Plan& plan);

// A signal to rankwatch itself.
pb::Event InterruptionBy(const signalfd_siginfo& signal, Nanos time);

// That rankwatch gives up the whole run, with no time yet.
pb::Event AbandonmentFor(std::string_view reason);

}  // namespace rankwatch
