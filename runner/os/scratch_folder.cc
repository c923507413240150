#include "runner/os/scratch_folder.h"

#include <cstdlib>
#include <string>

#include "runner/os/fd.h"

namespace rankwatch {

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "rankwatch-XXXXXX";
  if (!mkdtemp(name.data())) ThrowErrno("cannot make a folder in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace rankwatch
