#include "runner/os/process/memory_cgroup.h"

#include <gtest/gtest.h>

#include "runner/os/fd.h"
#include "runner/os/scratch_folder.h"

namespace rankwatch {
namespace {

class MemoryCgroupTest : public testing::Test {
 protected:
  void Write(const std::string& file, std::string_view text) const {
    std::filesystem::create_directories((mount_.Path() / file).parent_path());
    ReplaceFile(mount_.Path() / file, text);
  }

  std::string Mounts(const std::string& root, const std::string& kind) const {
    return "22 1 0:5 / /proc rw - proc proc rw\n30 22 0:9 " + root + " " + mount_.Path().string() +
           " rw shared:4 - " + kind + "\n";
  }

 private:
  ScratchFolder mount_;
};

TEST_F(MemoryCgroupTest, ReadsVersion1) {
  Write("job/memory.oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 3\n");
  Write("job/memory.limit_in_bytes", "9223372036854771712\n");
  const auto cgroup = MemoryCgroup::Locate("5:cpu:/other\n4:memory:/job\n0::/\n",
                                           Mounts("/", "cgroup cgroup rw,memory"));
  ASSERT_TRUE(cgroup);
  EXPECT_EQ(cgroup->OomKills(), 3);
  EXPECT_EQ(cgroup->LimitBytes(), 0);
}

TEST_F(MemoryCgroupTest, ReadsVersion2FromTheNearestControllerAndTheTightestLimit) {
  Write("job/memory.max", "1048576\n");
  Write("job/step/memory.max", "max\n");
  Write("job/step/memory.events", "oom 9\noom_kill 2\noom_group_kill 7\n");
  Write("job/step/task/cgroup.procs", "");
  const auto cgroup =
      MemoryCgroup::Locate("0::/job/step/task\n", Mounts("/", "cgroup2 cgroup2 rw"));
  ASSERT_TRUE(cgroup);
  EXPECT_EQ(cgroup->OomKills(), 2);
  EXPECT_EQ(cgroup->LimitBytes(), 1048576);
}

TEST_F(MemoryCgroupTest, FindsAContainersOwnPartAndNoOther) {
  Write("memory.oom_control", "oom_kill 1\n");
  const std::string mounts = Mounts("/docker/abc", "cgroup cgroup rw,memory");
  EXPECT_EQ(MemoryCgroup::Locate("4:memory:/docker/abc\n", mounts)->OomKills(), 1);
  EXPECT_FALSE(MemoryCgroup::Locate("4:memory:/docker/other\n", mounts));
}

}  // namespace
}  // namespace rankwatch
