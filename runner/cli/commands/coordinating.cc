#include "runner/cli/commands/coordinating.h"

#include "runner/spawn/exit_status.h"

namespace rankwatch {

int CoordinateOrServe(const std::function<int(Station&, std::optional<Roster>&)>& coordinate) {
  Station station;
  if (!station.Coordinates()) return station.Serve();
  std::optional<Roster> roster;
  const auto close = [&](int status) { station.Close(!roster || !roster->AnyLost(), status); };
  try {
    const int status = coordinate(station, roster);
    close(status);
    return status;
  } catch (...) {
    close(kExitIncomplete);
    throw;
  }
}

}  // namespace rankwatch
