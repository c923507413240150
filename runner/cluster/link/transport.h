#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/os/process/launcher.h"

namespace rankwatch {

// Carries messages between agents, in order for each pair. Nothing here blocks, and a peer's death
// shows only as silence.
class Transport {
 public:
  struct Message {
    int from = 0;
    std::string bytes;
  };

  virtual ~Transport() = default;

  virtual void Send(int to, std::string bytes) = 0;
  virtual std::optional<Message> Receive() = 0;

  // How much has been sent and not yet taken.
  virtual size_t Backlog() = 0;

  // Ends the transport together with all peers. Skip it if any is lost: it would wait for ever.
  virtual void Finish() = 0;
};

// Joins the MPI world of the launcher's ranks. Where there is no Open MPI, or none that suits the
// launcher, one rank throws an InputError that says what to do, and its peers exit with status 2.
std::unique_ptr<Transport> JoinLauncher(const Launcher& launcher);

// The same refusal, for any rank but the first of a launcher that FindLauncher does not know. Each
// would run the whole suite by itself.
void RefuseUnknownLauncher();

}  // namespace rankwatch
