#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/os/launcher.h"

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

// Joins the MPI world of the launcher's ranks. Throws InputError, saying what to do, when the MPI
// module cannot be loaded or the world is not the launcher's.
std::unique_ptr<Transport> JoinLauncher(const Launcher& launcher);

}  // namespace rankwatch
