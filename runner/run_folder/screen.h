#pragma once

#include <ostream>
#include <string>
#include <utility>

#include "runner/report/text/style.h"

namespace rankwatch {

// Where text for the user goes, and how it may look there.
struct Screen {
  std::ostream& out;
  Style style;
  int columns = 0;  // 0 unless it is a terminal.

  void Print(std::string text) const { out << WithoutCommands(std::move(text), style); }
};

}  // namespace rankwatch
