// The command line.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "runner/cli/commands.h"
#include "runner/plan/quantities.h"
#include "runner/plan/shard.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

constexpr int kBadInput = 2;
constexpr int kIncomplete = 3;

// An option whose text `parse` turns into `value`.
CLI::Option* Add(CLI::App& app, const std::string& name, const std::string& kind, auto& value,
                 const auto& parse, const std::string& help) {
  const auto take = [&value, parse = std::decay_t<decltype(parse)>(parse),
                     name](const std::string& text) {
    try {
      value = parse(text);
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  };
  return app.add_option_function<std::string>(name, take, help)->type_name(kind);
}

void AddPath(CLI::App& app, const std::string& name, const std::string& kind,
             std::optional<std::filesystem::path>& value, const std::string& help) {
  Add(app, name, kind, value, [](const std::string& text) { return text; }, help);
}

// `choices` are in the order of the enum's values.
template <typename Enum>
void AddChoice(CLI::App& app, const std::string& name, auto& value,
               const std::vector<std::string>& choices, const std::string& help) {
  const auto parse = [choices](const std::string& text) {
    return static_cast<Enum>(std::ranges::find(choices, text) - choices.begin());
  };
  Add(app, name, "", value, parse, help)->check(CLI::IsMember(choices));
}

void AddCount(CLI::App& app, const std::string& name, std::optional<int>& value,
              const std::string& help) {
  constexpr int kMost = 65536;
  app.add_option_function<int>(
         name, [&value](int count) { value = count; }, help)
      ->check(CLI::Range(1, kMost).description(""))
      ->type_name("N");
}

void AddWatchOptions(CLI::App& app, WatchOptions& options) {
  AddPath(app, "--out", "DIR", options.out,
          "The run folder, new or empty (default: under rankwatch-runs/)");
  Add(app, "--timeout", "TIME", options.plan.timeout_s, ParseDuration,
      "The limit for each test: 90s, 10m, 2h (default: none)");
  AddChoice<pb::Tier::Value>(
      app, "--witness", options.witness, {"auto", "trace", "passive"},
      "How processes are watched (default: trace, unless ptrace is refused)");
  AddChoice<pb::Framework::Value>(app, "--framework", options.plan.framework,
                                  {"command", "pytest", "gtest"},
                                  "What the command is (default: told from the command)");
  app.add_option("--log-patterns", options.plan.log_pattern_files,
                 "More patterns of KV-cache log lines")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void AddRunOptions(CLI::App& app, RunOptions& options) {
  AddPath(app, "suite", "FILE", options.suite, "A suite file; or give a command after --");
  AddWatchOptions(app, options);
  AddCount(app, "--ranks", options.plan.ranks, "The ranks of each entry");
  AddChoice<pb::Wireup::Value>(app, "--wireup", options.plan.wireup, {"none", "env", "mpi"},
                               "How ranks find each other (default: env for more than one)");
  AddCount(app, "--jobs", options.plan.jobs, "Spread each entry's tests over this many workers");
  Add(app, "--shard", "I/N", options.shard, ParseShard, "Run one share of the suite, as in 2/8");
  AddPath(app, "--durations", "RUN", options.durations,
          "Start the entries that took longest in this run first");
  AddPath(app, "--resume", "RUN", options.resume, "Carry on with a run that was killed");
  Add(app, "--keep-cores", "SIZE", options.core_budget_bytes, ParseSize,
      "Keep core files up to this size in all, as in 4G");
  CLI::Option* dry_run = app.add_flag("--dry-run", options.dry_run,
                                      "Print what would run, where, and in what environment");
  app.add_flag("--json", options.json, "Print the dry run as JSON")->needs(dry_run);
  app.footer(
      "Examples:\n  rankwatch run suite.yaml\n  rankwatch run --timeout 10m -- pytest tests/\n"
      "  mpirun -n 8 rankwatch run suite.yaml");
}

int Main(std::vector<std::string> words) {
  if (const std::optional<int> status = InnerCommand(words)) return *status;
  RunOptions options;
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
    options.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  CLI::App app("Runs test suites, watches every process, and says why one died.", "rankwatch");
  app.set_version_flag("--version", "rankwatch " RANKWATCH_VERSION);
  app.require_subcommand(1);
  std::string path;
  std::string test;
  CLI::App* run = app.add_subcommand("run", "Run a suite file, or the command after --");
  AddRunOptions(*run, options);
  CLI::App* exec = app.add_subcommand("exec", "Watch the command after -- as it is");
  AddWatchOptions(*exec, options);
  CLI::App* show = app.add_subcommand("show", "Explain a run, or one of its tests");
  show->add_option("run", path, "A run folder")->required();
  show->add_option("test", test, "A test's id, or a part of it");
  CLI::App* report = app.add_subcommand("report", "Rebuild a run's reports from its journals");
  report->add_option("run", path, "A run folder")->required();
  CLI::App* core = app.add_subcommand("core", "Summarise a core file");
  core->add_option("file", path, "A core file")->required();
  core->add_flag("--json", options.json, "Print JSON");
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ExtrasError& error) {
    throw InputError(std::string(error.what()) +
                     "\nA command to run goes after --, as in: rankwatch run -- pytest -x");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (*run) return RunCommand(options);
  if (*exec) return ExecCommand(options);
  if (*show) return ShowCommand(path, test);
  return *report ? ReportCommand(path) : CoreCommand(path, options.json);
}

}  // namespace
}  // namespace rankwatch

int main(int argc, char** argv) {
  try {
    return rankwatch::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "rankwatch: " << error.what() << '\n';
    return dynamic_cast<const rankwatch::InputError*>(&error) ? rankwatch::kBadInput
                                                              : rankwatch::kIncomplete;
  }
}
