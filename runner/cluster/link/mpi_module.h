// The one function of the MPI module.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "runner/cluster/link/transport.h"

namespace rankwatch {

struct MpiWorld {
  std::string mistake;  // Why no library could be opened. Then nothing else is set.
  std::string library;  // The file that was opened.
  int size = 0;
  std::unique_ptr<Transport> transport;
};

}  // namespace rankwatch

// Opens Open MPI, for choice the one in `launchers_folder`, and joins its world. Open MPI ends the
// process if it cannot start.
extern "C" void RankwatchJoinWorld(const std::filesystem::path& launchers_folder,
                                   rankwatch::MpiWorld& world);
