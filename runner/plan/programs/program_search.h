#pragma once

#include <map>
#include <string>
#include <tuple>

#include "proto/plan.pb.h"
#include "runner/plan/programs/program_file.h"

namespace rankwatch {

// Finds the programs of a plan's entries. Thousands of them may share one, which is looked for and
// read only once.
class ProgramSearch {
 public:
  // The file that the entry's command would execute: found in PATH as the entry's environment has
  // it, or from the entry's folder when the word has a slash. Throws InputError, with a near name
  // where there is one, when there is no such file or it is not executable.
  //
  // A rankwatch-worker that is not in PATH is taken from beside this program, and the command is
  // changed to say so.
  ProgramFile& Find(pb::Entry& entry);

 private:
  struct Found {
    std::string word;  // The command's first, as it is to run.
    ProgramFile file;
  };

  // By word, folder and PATH.
  std::map<std::tuple<std::string, std::string, std::string>, Found> found_;
};

}  // namespace rankwatch
