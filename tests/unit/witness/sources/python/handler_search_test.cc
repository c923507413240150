#include "runner/witness/sources/python/handler_search.h"

#include <gmock/gmock.h>

namespace rankwatch {
namespace {

constexpr const char* kSource = R"(def serve(requests):
    for request in requests:
        try:
            answer(
                request,
            )
        except ValueError:
            # It goes on.
            log.exception("bad request")

def main():
    while True:
        def start():
            try:
                load()
            except Exception:
                traceback.print_exc()
            finally:
                close()
        try:
            start()
        except OSError:
            sys.exit(1)
)";

std::string Described(int line, bool must_print = false) {
  const std::optional<pb::Handler> handler = FindHandler(kSource, line, must_print);
  return handler ? handler->ShortDebugString() : "none";
}

TEST(FindHandler, TellsWhereTheClausesLead) {
  EXPECT_EQ(Described(4), "first_line: 7 last_line: 9 in_loop: true");
  EXPECT_EQ(Described(15), "first_line: 16 last_line: 19 ends_work: true");
  EXPECT_EQ(Described(21), "first_line: 22 last_line: 23 ends_process: true");
}

TEST(FindHandler, FindsNoneOutsideTheBodyOfATry) {
  for (const int line : {0, 2, 9, 17, 99}) EXPECT_EQ(Described(line), "none") << line;
  EXPECT_EQ(Described(21, true), "none");
}

}  // namespace
}  // namespace rankwatch
