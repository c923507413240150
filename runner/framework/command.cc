// Any command, as a single test.
#include "runner/framework/framework.h"

namespace rankwatch {

Framework Define(RowOf<Framework, pb::Framework::command> /*key*/) {
  return {.name = "it", .has_tests = false};
}

}  // namespace rankwatch
