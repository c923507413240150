#include "runner/cli/parsing/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace rankwatch {
namespace {

struct HelpPage {
  std::string_view name;
  std::string_view summary;
  std::string_view usage;
  std::string_view about;
  std::string_view examples;
};

constexpr auto kHelpPages = std::to_array<HelpPage>({
    {"run", "Run a suite file or a command, test by test", R"(
  rankwatch run [OPTION...] SUITE
  rankwatch run [OPTION...] -- COMMAND...)",
     R"(
Runs tests on this machine, or over the ranks of the mpirun or srun that started
it. pytest, unittest and GoogleTest are seen test by test, and carry on after a
death. Any other command is one test. Exits 0 if all is well, 1 if something is
red, 2 for bad input, and 3 if the run is incomplete or no test ran.)",
     R"(
  rankwatch run --timeout 10m --out results -- pytest tests/
  rankwatch run --rerun-failed results
  rankwatch run --ranks 2 --wireup mpi -- ./all_reduce_test
  mpirun -n 2 rankwatch run suite.yaml
  rankwatch run --test-list l0.txt --waives waives.txt --dry-run -- pytest)"},
    {"exec", "Only watch a command, and explain it if it dies", R"(
  rankwatch exec [OPTION...] -- COMMAND...)",
     R"(
Watches a command as it is: it keeps its streams and its MPI rank, and is never
restarted. Exits with the command's status, but with 1 if the time limit passes.
0 becomes 1 beside an error finding, and 3 if the report cannot be written.)",
     R"(
  rankwatch exec -- python3 train.py
  rankwatch exec --timeout 10m --out watched -- pytest tests/
  mpirun -n 2 rankwatch exec --out ranks -- ./all_reduce_test)"},
    {"stress", "Repeat tests, and give their failure rates", R"(
  rankwatch stress [OPTION...] SUITE
  rankwatch stress [OPTION...] -- COMMAND...)",
     R"(
Runs each entry again and again, in fresh workers, and tells how often each
crash or failure came. Exits as run does.)",
     R"(
  rankwatch stress --count 20 --jobs 4 -- ./all_reduce_test
  rankwatch stress suite.yaml --filter beam --duration 1h --until-failure)"},
    {"polluter", "Find the earlier test that breaks a later one", R"(
  rankwatch polluter [OPTION...] RUN TEST)",
     R"(
Runs TEST behind parts of the tests that came before it in RUN, until it has the
fewest that make it red. Exits 0 if it finds them, and 1 if TEST fails alone or
too seldom to tell.)",
     R"(
  rankwatch polluter results test_beam_search
  rankwatch polluter results test_beam_search --jobs 8 --json)"},
    {"show", "Explain a run, or one of its tests", R"(
  rankwatch show RUN [TEST])",
     R"(
Prints a run's findings and failures in brief, or all that is known of one test:
whole stack traces, memory and last output. Exits 0 whatever the run's verdict.)",
     R"(
  rankwatch show results
  rankwatch show results test_beam_search)"},
    {"report", "Rebuild a run's reports from its journals", R"(
  rankwatch report [OPTION...] RUN)",
     R"(
Writes report.json, junit.xml and report.html anew, also for a run that was
killed. Exits 0 whatever the run's verdict.)",
     R"(
  rankwatch report results
  rankwatch report --markdown results > comment.md)"},

    {"merge", "Make one run of shards or machines", R"(
  rankwatch merge [OPTION...] RUN...)",
     R"(
Writes a run folder with one report.json, junit.xml and report.html. Exits as
run does: with 3 if a shard is missing.)",
     R"(
  rankwatch merge --out merged nightly results)"},

    {"history", "Follow each test and signature over many runs", R"(
  rankwatch history [OPTION...] RUN...)",
     R"(
Tells what is broken and since which run, intermittent, fixed, slower, or tied
to one host, GPU or library, and which waivers can go. A run that cannot be read
is named and passed over. Exits 0 whatever it finds.)",
     R"(
  rankwatch history nightly results
  rankwatch history --html history.html nightly results)"},
    {"compare", "Tell new failures from old ones", R"(
  rankwatch compare [OPTION...] BASE NEW...
  rankwatch compare [OPTION...] --base BASE [--base BASE]... NEW...)",
     R"(
Lists new, old and fixed failures, and what changed in the environment. Exits 1
if a failure is new, or else 3 if a new run is incomplete.)",
     R"(
  rankwatch compare nightly results
  rankwatch compare --markdown --base nightly results > comment.md)"},
    {"waivers", "Find the waivers that can go, or be narrower", R"(
  rankwatch waivers [OPTION...] RUN...)",
     R"(
Judges each line of the runs' waiver files: it passes again, still fails or
matches nothing. Exits 0 whatever it finds.)",
     R"(
  rankwatch run --waives waives.txt --run-waived --out audit -- pytest tests/
  rankwatch waivers audit)"},
    {"doctor", "Show what each node has and lacks", R"(
  rankwatch doctor [OPTION...])",
     R"(
Probes GPUs, NCCL, devices, limits and ptrace on this machine, or on each node
of the mpirun or srun that started it. Exits 0 however much is missing, 1 if a
probe broke, and 3 if a node was lost.)",
     R"(
  rankwatch doctor --python python3
  mpirun --map-by ppr:1:node rankwatch doctor --json)"},
    {"core", "Summarise a core file", R"(
  rankwatch core [OPTION...] FILE)",
     R"(
Prints the signal, the address, each thread's stack and the modules of a core
file. The program and its libraries must be at their paths on this machine.)",
     R"(
  rankwatch core core.4242)"},
});

constexpr std::string_view kProgramHelp =
    R"(rankwatch runs test suites, watches every process, and says why one died.

Usage:
  rankwatch SUBCOMMAND [ARGUMENT...]
  rankwatch SUBCOMMAND --help
  rankwatch --version

Subcommands:
{}
Examples:
  rankwatch run --timeout 10m --out results -- pytest tests/
  rankwatch show results test_beam_search
  rankwatch exec -- python3 train.py

Exit status of run; the help of each other subcommand gives its own:
  0  all is well
  1  a test, or a finding, is red
  2  bad usage or input
  3  the run is incomplete for reasons outside the tests, or no test ran

Set NO_COLOR to have no colours on a terminal.
)";

const HelpPage& HelpPageOf(std::string_view subcommand) {
  return *std::ranges::find(kHelpPages, subcommand, &HelpPage::name);
}

// The meaning is wrapped, and starts on a line of its own after a long name.
std::string OptionLines(const OptionHelp& option) {
  constexpr size_t kIndent = 22;
  constexpr size_t kColumns = 80;
  std::string lines;
  std::string line = "  " + option.name + (option.value.empty() ? "" : " " + option.value);
  const auto end_line = [&] { lines += std::exchange(line, "") + '\n'; };
  if (line.size() >= kIndent) end_line();
  for (const auto word : std::views::split(option.meaning, ' ')) {
    if (line.size() + 1 + word.size() > kColumns) end_line();
    line.resize(std::max(line.size(), kIndent) + 1, ' ');
    line.append(word.begin(), word.end());
  }
  end_line();
  return lines;
}

}  // namespace

std::vector<std::string> SubcommandNames() {
  std::vector<std::string> names;
  for (const HelpPage& page : kHelpPages) names.emplace_back(page.name);
  return names;
}

std::string ProgramHelp() {
  std::string rows;
  for (const HelpPage& page : kHelpPages)
    rows += fmt::format("  {:<9}{}\n", page.name, page.summary);
  return fmt::format(kProgramHelp, rows);
}

std::string UsageOf(std::string_view subcommand) {
  return fmt::format("Usage:{}\n", HelpPageOf(subcommand).usage);
}

std::string HelpOf(std::string_view subcommand, std::span<const OptionHelp> options) {
  std::vector<std::pair<std::string, std::string>> groups;
  for (const OptionHelp& option : options) {
    auto group = std::ranges::find(groups, option.group, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {option.group, ""});
    group->second += OptionLines(option);
  }
  const HelpPage& page = HelpPageOf(subcommand);
  std::string help = fmt::format("{}{}\n", UsageOf(subcommand), page.about);
  for (const auto& [heading, lines] : groups) help += fmt::format("\n{}:\n{}", heading, lines);
  return help + fmt::format("\nExamples:{}\n", page.examples);
}

}  // namespace rankwatch
