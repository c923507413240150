#include <elf.h>
#include <gmock/gmock.h>

#include "runner/plan/input/shell_words.h"
#include "runner/plan/plan.h"
#include "runner/plan/programs/gtest_binary.h"
#include "runner/plan/suite/entry_draft.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

class Command : public InputFolder {
 protected:
  // The framework, then the pytest word and "wrapped" where they are set; or the refusal.
  static std::string Seen(const std::string& line,
                          std::optional<pb::Framework::Value> chosen = std::nullopt) {
    const std::vector<std::string> words = SplitShellWords(line);
    if (words[0].find('/') == std::string::npos) WriteProgram("bin/" + words[0]);
    try {
      const pb::Entry entry = PlanCommand(words, {.framework = chosen}).entries(0);
      return pb::Framework::Value_Name(entry.framework()) +
             (entry.pytest_word() > 0 ? " " + std::to_string(entry.pytest_word()) : "") +
             (entry.wrapped() ? " wrapped" : "");
    } catch (const InputError& error) {
      return error.what();
    }
  }

  static std::string WhyNot(const std::vector<std::string>& command) {
    return Refusal([&] { PlanCommand(command, {}); });
  }
};

// An ELF file with one section, whose `size` bytes begin with `contents` and come last.
std::string Elf(const std::string& section, const std::string& contents, size_t size = 0) {
  struct {
    Elf64_Ehdr file{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_shoff = sizeof(Elf64_Ehdr),
                    .e_shnum = 3,
                    .e_shstrndx = 1};
    Elf64_Shdr none{};
    Elf64_Shdr names;
    Elf64_Shdr section;
  } headers;
  const std::string names = '\0' + section + '\0';
  headers.names = {.sh_type = SHT_STRTAB, .sh_offset = sizeof(headers), .sh_size = names.size()};
  headers.section = {.sh_name = 1,
                     .sh_offset = sizeof(headers) + names.size(),
                     .sh_size = std::max(size, contents.size())};
  return std::string(reinterpret_cast<const char*>(&headers), sizeof(headers)) + names + contents;
}

TEST_F(Command, IsOneEntryInTheCurrentFolder) {
  WriteProgram("tool");
  const pb::Plan plan = PlanCommand({"./tool", "a b"}, {.timeout_s = 2, .ranks = 2, .jobs = 3});
  EXPECT_EQ(plan.name(), "tool a b");
  EXPECT_EQ(plan.jobs(), 3);
  ASSERT_EQ(plan.entries_size(), 1);
  const pb::Entry& entry = plan.entries(0);
  EXPECT_EQ(entry.directory(), folder());
  EXPECT_EQ(entry.command(1), "a b");
  EXPECT_EQ(entry.wireup(), pb::Wireup::env);
  EXPECT_EQ(entry.startup_timeout_s(), 15);
  EXPECT_EQ(entry.jobs(), 1);
}

TEST(ApplyOptions, MovesOnlyADefaultLimitOnStartUp) {
  const auto startup_after = [](double timeout_s, double startup_s, double new_timeout_s) {
    pb::Entry entry;
    entry.set_timeout_s(timeout_s);
    entry.set_startup_timeout_s(startup_s);
    ApplyOptions({.timeout_s = new_timeout_s}, entry);
    return entry.startup_timeout_s();
  };
  EXPECT_EQ(startup_after(1, 15, 0), 0);
  EXPECT_EQ(startup_after(0, 0, 1), 15);
  EXPECT_EQ(startup_after(1, 600, 0), 600);
}

TEST_F(Command, NeedsItsInterpreter) {
  WriteProgram("crlf", "#!/bin/sh\r\ntrue\r\n");
  WriteProgram("crlf_env", "#!/usr/bin/env sh\r\ntrue\r\n");
  WriteProgram("moved", "#!/no/such/python\n");
  EXPECT_THAT(WhyNot({"./crlf"}), HasSubstr("Windows line ends"));
  EXPECT_THAT(WhyNot({"./crlf_env"}), HasSubstr("Windows line ends"));
  EXPECT_THAT(WhyNot({"./moved"}), HasSubstr("'/no/such/python', which was not found"));
}

TEST_F(Command, MustBeExecutable) {
  WriteProgram("bin/pytest");
  WriteProgram("tool");
  Write("bin/notes", "");
  EXPECT_EQ(WhyNot({"pytets"}), "command 'pytets' was not found in PATH; did you mean 'pytest'?");
  EXPECT_EQ(WhyNot({"tool"}), "command 'tool' was not found in PATH; did you mean './tool'?");
  EXPECT_EQ(WhyNot({"zzz"}), "command 'zzz' was not found in PATH");
  EXPECT_THAT(WhyNot({"bin/pytst"}), HasSubstr("did you mean 'bin/pytest'?"));
  EXPECT_EQ(WhyNot({"/no/such"}), "command '/no/such' was not found");
  EXPECT_THAT(WhyNot({"notes"}), HasSubstr("bin/notes' is not executable"));
  EXPECT_EQ(WhyNot({"./bin"}), "command './bin' is a folder");
  EXPECT_EQ(WhyNot({}), "the command is empty");
}

TEST_F(Command, NeedsACurrentFolder) {
  std::filesystem::remove(folder());
  EXPECT_THAT(WhyNot({"/bin/sh"}), HasSubstr("the folder to run in cannot be used"));
}

TEST_F(Command, IsPytest) {
  EXPECT_EQ(Seen("pytest -m slow"), "pytest");
  EXPECT_EQ(Seen("py.test"), "pytest");
  EXPECT_EQ(Seen("pytest-3"), "pytest");
  EXPECT_EQ(Seen("python3.11 -m pytest -E x"), "pytest 2");
  EXPECT_EQ(Seen("python -X dev -Werror::ImportWarning -um pytest"), "pytest 5");
  EXPECT_EQ(Seen("python -mpytest"), "pytest 1");
  EXPECT_EQ(Seen("python /venv/bin/pytest"), "pytest 1");
}

TEST_F(Command, IsWrappedPytest) {
  EXPECT_EQ(Seen("torchrun --nproc-per-node gpu -m pytest"), "pytest 4 wrapped");
  EXPECT_EQ(Seen("coverage run -m pytest"), "pytest 3 wrapped");
  EXPECT_EQ(Seen("python -m coverage run -m pytest"), "pytest 5 wrapped");
  EXPECT_EQ(Seen("env A=1 pytest"), "pytest 2 wrapped");
  EXPECT_EQ(Seen("timeout 5 python -m pytest"), "pytest 4 wrapped");
  EXPECT_EQ(Seen("uv run --with pytest pytest"), "pytest 4 wrapped");
  EXPECT_EQ(Seen("mpirun -n 2 --oversubscribe trtllm-llmapi-launch pytest"), "pytest 5 wrapped");
  EXPECT_EQ(Seen("sh run.sh", pb::Framework::pytest), "pytest wrapped");
}

TEST_F(Command, OnlyMentionsPytestOrRunsNoTest) {
  for (const char* line :
       {"pip install pytest", "echo pytest", "python script.py pytest", "python -c pytest",
        "python -m pip install pytest", "uv pip install pytest", "timeout 5 echo pytest",
        "git commit -m pytest", "torchrun --standalone train.py pytest", "python -m", "env",
        "pytest --co -q", "python -m pytest --version", "env pytest --fixtures"}) {
    EXPECT_EQ(Seen(line), "command") << line;
  }
  EXPECT_EQ(Seen("pytest --help", pb::Framework::pytest), "command");
  EXPECT_EQ(Seen("pytest", pb::Framework::command), "command");
}

TEST_F(Command, CannotLoadThePluginWithoutPythonPath) {
  WriteProgram("pipx/pytest", "#!venv/bin/python -E\n");
  for (const char* line : {"python -I -m pytest", "nice python -Em pytest", "pipx/pytest",
                           "env -i pytest", "env PYTHONPATH=src pytest"}) {
    EXPECT_EQ(Seen(line), "command") << line;
    EXPECT_THAT(Seen(line, pb::Framework::pytest), HasSubstr("hides PYTHONPATH")) << line;
  }
}

TEST_F(Command, IsGtestByItsBytes) {
  EXPECT_EQ(Seen("/proc/self/exe --gtest_filter=A.*"), "gtest");
  EXPECT_EQ(Seen("/proc/self/exe --gtest_list_tests"), "command");
  EXPECT_EQ(Seen("/bin/sh"), "command");
  EXPECT_EQ(Seen("/bin/sh run.sh", pb::Framework::gtest), "gtest wrapped");
  WriteProgram("shared", Elf(".dynstr", "_ZN7testing8UnitTest3RunEv"));
  EXPECT_EQ(Seen("./shared"), "gtest");
}

TEST_F(Command, IsNotGtestForNamingIt) {
  Write("runner", Elf(".rodata", "--gtest_list_tests [ RUN      ] _ZN7testing8UnitTest3RunEv"));
  EXPECT_FALSE(IsGtestBinary("runner"));
}

TEST_F(Command, MayBeAHugeOrCutBinary) {
  constexpr size_t kHuge = size_t{16} << 30;
  const std::string elf = Elf(".rodata", "text", kHuge);
  for (size_t size = 0; size <= elf.size(); ++size) {
    Write("binary", elf.substr(0, size));
    EXPECT_FALSE(IsGtestBinary("binary")) << size;
  }
  std::filesystem::resize_file("binary", kHuge);
  EXPECT_FALSE(IsGtestBinary("binary"));
  // In two parts, so that this binary holds the sentence only through GoogleTest.
  std::ofstream("binary", std::ios::app)
      << "This program" << " contains tests written using Google Test";
  EXPECT_TRUE(IsGtestBinary("binary"));
}

}  // namespace
}  // namespace rankwatch
