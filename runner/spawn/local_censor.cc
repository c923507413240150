#include "runner/spawn/local_censor.h"

#include <filesystem>

#include "runner/spawn/worker_environment.h"
#include "runner/os/host_name.h"

namespace rankwatch {

Censor LocalCensor() {
  std::error_code ignored;
  return {CurrentEnvironment(), HostName() + " " + std::filesystem::current_path(ignored).string()};
}

}  // namespace rankwatch
