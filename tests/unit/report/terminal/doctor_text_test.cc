#include "runner/report/terminal/doctor_text.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace rankwatch {
namespace {

TEST(DoctorText, MergesLikeNodesAndKeepsTextHarmless) {
  std::vector<pb::NodeFacts> nodes(64);
  for (int number = 1; pb::NodeFacts & node : nodes) {
    node.set_host(fmt::format("dgx-{:02}", number));
    pb::Fact& shm = *node.add_facts();
    shm.set_name("shm");
    shm.set_presence(pb::Presence::present);
    shm.set_value("1 TiB");
    shm.set_detail(fmt::format("{} GiB is free", number));
    pb::Fact& imex = *node.add_facts();
    imex.set_name("imex");
    imex.set_presence(number == 1    ? pb::Presence::absent
                      : number == 40 ? pb::Presence::undetermined
                                     : pb::Presence::present);
    imex.set_value("1 channel");
    if (number == 1) imex.set_remedy("make one");
    imex.set_detail(number == 1 ? "none" : number == 40 ? "it\x1b[2J\nbroke" : "");
    ++number;
  }
  EXPECT_EQ(DoctorText(CompareNodes(nodes), {}),
            "64 nodes: dgx-[01-64]\n"
            "  ok       shm           1 TiB\n"
            "  ok       imex          dgx-[02-39,41-64]: 1 channel\n"
            "  missing                dgx-01: none\n"
            "                         remedy: make one\n"
            "  BROKEN                 dgx-40: it broke\n"
            "The nodes differ in imex.\n");
}

}  // namespace
}  // namespace rankwatch
