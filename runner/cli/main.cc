// The program's entry, where an error becomes a message and an exit status.
#include <malloc.h>

#include <exception>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runner/cli/commands/commands.h"
#include "runner/cli/parsing/command_line.h"
#include "runner/os/log.h"
#include "runner/os/standard_streams.h"
#include "runner/report/text/printable.h"
#include "runner/spawn/exit_status.h"
#include "runner/spawn/local_redactor.h"
#include "runner/text/input_error.h"

namespace {

std::string WithoutSecrets(const std::string& message, std::span<char*> words) {
  rankwatch::pb::Plan typed;
  typed.add_entries()->mutable_command()->Assign(words.begin(), words.end());
  rankwatch::Redactor redactor = rankwatch::LocalRedactor();
  redactor.Learn(typed);
  return redactor.Hidden(message);
}

}  // namespace

int main(int argc, char** argv) {
  rankwatch::GuardStandardStreams();
  rankwatch::LogRoute::Silence();
  // Merging the fast bins again took a tenth of the time of a large report.
  mallopt(M_MXFAST, 0);
  // Large blocks go back to the system, and the heap is not grown and cut for each few small ones.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (const std::optional<int> status = rankwatch::InnerCommand(words)) return *status;
    const int status = rankwatch::FollowCommandLine(words);
    rankwatch::FlushStandardOutput();
    return status;
  } catch (const std::exception& error) {
    const std::string message = WithoutSecrets(error.what(), std::span(argv, argc));
    std::cerr << "rankwatch: " + rankwatch::Printable(message) + '\n';
    return dynamic_cast<const rankwatch::InputError*>(&error) ? rankwatch::kExitBadInput
                                                              : rankwatch::kExitIncomplete;
  }
}
