#include <gtest/gtest.h>

#include "runner/stack/depth.h"
#include "runner/stack/faulthandler_text.h"
#include "runner/stack/frames.h"

namespace rankwatch {
namespace {

Stack StackOf(const std::vector<std::pair<std::string, std::string>>& frames) {
  Stack stack;
  for (const auto& [function, module] : frames) {
    stack.Add()->set_function(function);
    stack.rbegin()->set_module(module);
  }
  return stack;
}

TEST(Frames, ShortNamesDropParametersOnly) {
  const Stack stack =
      StackOf({{"a::(anonymous namespace)::B::operator()(void (*)(int)) const", "x"}});
  EXPECT_EQ(ShortName(stack[0]), "a::B::operator()");
}

TEST(Frames, AStackIsCutWhereItEntersCommunication) {
  const Stack stack = StackOf({{"sched_yield", "libc.so.6"},
                               {"opal_progress", "libopen-pal.so.40"},
                               {"PMPI_Barrier", "libmpi.so.40"},
                               {"main", "solver"}});
  EXPECT_EQ(CommunicationEntry(stack), 2);
  EXPECT_EQ(CommunicationCall(stack), "MPI_Barrier");
}

TEST(Frames, OwnFramesLieBetweenTheRuntimeAndTheInterpreter) {
  const auto own = OwnNativeFrames(StackOf({{"abort", "libc.so.6"},
                                            {"Check()", "libengine.so"},
                                            {"", "libffi.so.8"},
                                            {"Other()", "libx.so"}}));
  ASSERT_EQ(own.size(), 1);
  EXPECT_EQ(own[0].function(), "Check()");
}

pb::Thread PythonThread(std::uint64_t pointer, int frames) {
  pb::Thread thread;
  thread.set_thread_pointer(pointer);
  while (thread.python_stack_size() < frames) thread.add_python_stack()->set_function("step");
  return thread;
}

TEST(Frames, APythonThreadIsKnownByAThreadPointerAtOrJustPastIt) {
  pb::Process process;
  process.add_threads()->set_thread_pointer(0x10000);
  process.add_threads()->set_thread_pointer(0x14740);
  AddPythonStacks({PythonThread(0x14000, 2), PythonThread(0x10000, 1)}, process);
  ASSERT_EQ(process.threads_size(), 2);
  EXPECT_EQ(process.threads(0).python_stack_size(), 1);
  EXPECT_EQ(process.threads(1).python_stack_size(), 2);
}

TEST(Frames, OnlyAPythonStackPastTheLimitIsMarkedAsCut) {
  for (const int frames : {kMostFramesKept, kMostFramesKept + 1, 4000}) {
    pb::Process process;
    AddPythonStacks({PythonThread(1, frames)}, process);
    const Stack& stack = process.threads(0).python_stack();
    EXPECT_EQ(IsCutMark(*stack.rbegin()), frames > kMostFramesKept);
    EXPECT_EQ(OwnPythonFrames(stack).size(), kMostFramesKept);
  }
}

constexpr std::string_view kOutput =
    "last words\nFatal Python error: Bus error\n\n"
    "Thread 0x00007f01 (most recent call first):\n  File \"/a.py\", line 3 in wait\n\n"
    "Current thread 0x00007f02 (most recent call first):\n  File \"/b c.py\", line 9 in load\n\n"
    "Extension modules: numpy (total: 1)\nafterwards\n";

TEST(FaulthandlerText, KnowsTheHeadingOfAPythonWithNoGil) {
  const std::string text =
      "Fatal Python error: Aborted\n\n<Cannot show all threads while the GIL is disabled>\n"
      "Stack (most recent call first):\n  File \"/a.py\", line 2 in test_a\n";
  const auto dump = ParseFaulthandlerDump(text);
  ASSERT_TRUE(dump);
  ASSERT_EQ(dump->current, 0);
  EXPECT_EQ(dump->threads[0].python_stack(0).function(), "test_a");
  EXPECT_EQ(WithoutFaulthandlerDumps(text), "");

  pb::Process process;
  process.add_threads()->set_thread_pointer(0x7f00);
  AddPythonStacks(dump->threads, process);
  EXPECT_EQ(process.threads(0).python_stack_size(), 1);
}

TEST(FaulthandlerText, GivesTheSignalAndEachThread) {
  const auto dump = ParseFaulthandlerDump(kOutput);
  ASSERT_TRUE(dump);
  EXPECT_EQ(dump->signal, "SIGBUS");
  ASSERT_EQ(dump->current, 1);
  EXPECT_EQ(dump->threads[1].thread_pointer(), 0x7f02);
  EXPECT_EQ(dump->threads[1].python_stack(0).file(), "/b c.py");
  EXPECT_EQ(WithoutFaulthandlerDumps(std::string(kOutput)), "last words\nafterwards\n");
}

}  // namespace
}  // namespace rankwatch
