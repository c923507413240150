#include "runner/cli/commands/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "runner/os/process/launcher.h"
#include "runner/run_folder/github_actions.h"

namespace rankwatch {

Screen ScreenOf(int stream) {
  constexpr int kUsualColumns = 80;
  std::ostream& out = stream == STDERR_FILENO ? std::cerr : std::cout;
  const char* kind = std::getenv("TERM");
  if (!isatty(stream) || IsOutputRelayed() || (kind && std::string_view(kind) == "dumb"))
    return {out, {.in_workflow = IsUnderGithubActions()}};
  winsize size{};
  ioctl(stream, TIOCGWINSZ, &size);
  const char* no_color = std::getenv("NO_COLOR");
  return {out,
          {.color = !no_color || *no_color == '\0'},
          size.ws_col > 0 ? size.ws_col : kUsualColumns};
}

}  // namespace rankwatch
