#include "runner/spawn/local_redactor.h"

#include <filesystem>

#include "runner/os/host_name.h"
#include "runner/spawn/worker_environment.h"

namespace rankwatch {

Redactor LocalRedactor() {
  std::error_code ignored;
  return {CurrentEnvironment(), HostName() + " " + std::filesystem::current_path(ignored).string()};
}

}  // namespace rankwatch
