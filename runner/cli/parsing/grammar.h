// The options and arguments of each subcommand.
//
// Only command_line.cc includes this, since every unit with CLI11 in it is slow to compile.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/cli/commands/commands.h"
#include "runner/cli/parsing/option_kinds.h"
#include "runner/framework/framework.h"
#include "runner/plan/input/bounds.h"
#include "runner/plan/input/quantities.h"
#include "runner/plan/shard.h"
#include "runner/plan/suite/value_checks.h"

namespace rankwatch {

// One subcommand's parser, and what it has parsed.
class Grammar {
 public:
  // `subcommand` is one of SubcommandNames().
  explicit Grammar(const std::string& subcommand) {
    app_.set_help_flag();
    app_.allow_extras();
    BeginGroup(app_, "Arguments");
    if (subcommand == "run") DefineRun();
    if (subcommand == "exec") DefineExec();
    if (subcommand == "stress") DefineStress();
    if (subcommand == "show") DefineShow();
    if (subcommand == "report") DefineReport();
    if (subcommand == "merge") DefineMerge();
    if (subcommand == "history") DefineHistory();
    if (subcommand == "compare") DefineCompare();
    if (subcommand == "waivers") DefineWaivers();
    if (subcommand == "polluter") DefinePolluter();
    if (subcommand == "doctor") DefineDoctor();
    if (subcommand == "core") DefineCore();
  }

  // It leaves the words that it does not know in `remaining()`.
  CLI::App& app() { return app_; }
  RunOptions& run() { return run_; }
  bool takes_command() const { return takes_command_; }

  // Runs the subcommand with what `app()` has parsed.
  int Act() const { return act_(); }

 private:
  void AddWatching() {
    takes_command_ = true;
    BeginGroup(app_, "Watching");
    AddText(app_, "--out", "DIR", run_.out,
            "The run folder, new or empty (default: a new one under rankwatch-runs/)");
    AddParsed(app_, "--timeout", "TIME", run_.plan.timeout_s, ParseTimeLimit,
              "The limit for each test: 90s, 10m, 2h, or none (the default)");
    AddParsed(app_, "--stall-timeout", "TIME", run_.plan.stall_timeout_s, ParseTimeLimit,
              "End a test whose processes make no progress for this long");
    AddParsed(app_, "--startup-timeout", "TIME", run_.plan.startup_timeout_s, ParseTimeLimit,
              "The limit for each stretch outside a test: start-up, collecting a file, exit");
    AddChoice<pb::Tier::Value>(app_, "--witness", run_.witness, {"auto", "trace", "passive"},
                               "How to watch (default: trace, unless ptrace is refused)");
    AddChoice<pb::Framework::Value>(app_, "--framework", run_.plan.framework, FrameworkChoices(),
                                    "What the command is (default: told from the command)");
    AddList(app_, "--log-patterns", "FILE", run_.plan.log_pattern_files,
            "More patterns of KV-cache lines, log prefixes and titles");
    AddPairs(app_, "--label", run_.labels, "Describe the run, for compare");
    AddCheckedList(app_, "--infrastructure", "PATTERN", run_.plan.infrastructure, CheckedRegex,
                   "A regex: failures that match are the infrastructure's, not the code's");
    app_.add_flag("--cuda-dump", run_.cuda_dumps,
                  "Have CUDA write a small dump, to name a faulting kernel");
  }

  // What `run` and `stress` share.
  void AddSuite() {
    AddText(app_, "SUITE", "", run_.suite, "A suite file: YAML that lists commands");
    AddWatching();
    AddParsed(app_, "--keep-cores", "SIZE", run_.core_budget_bytes, ParseSize,
              "Keep core files up to this size in all, as in 4G");
    BeginGroup(app_, "Choosing tests");
    AddList(app_, "--entry", "NAME", run_.entries, "Only this entry of the suite");
    AddList(app_, "--filter", "PATTERN", run_.filters,
            "Only the tests whose id contains this; * and ? are wildcards");
    AddText(app_, "--rerun-failed", "RUN", run_.rerun_failed,
            "Only what was red, or never ran, in this run");
    CLI::Option* lists = AddList(app_, "--test-list", "FILE", run_.test_lists,
                                 "Run the command with each line of a test list or test-db file");
    AddList(app_, "--match", "KEY=VALUE", run_.matches, "Choose among a test-db's conditions")
        ->needs(lists);
    BeginGroup(app_, "Waivers and requirements");
    AddList(app_, "--waives", "FILE", run_.plan.waiver_files, "A waiver file");
    AddList(app_, "--platform", "NAME", run_.plan.platforms, "Apply the lines marked full:NAME/");
    app_.add_flag("--run-waived", run_.run_waived, "Run waived tests; they turn nothing red");
    app_.add_flag("--strict-requires", run_.strict_requirements,
                  "Fail what lacks a requirement, in place of skipping it");
    BeginGroup(app_, "Running");
    AddCount(app_, "--ranks", run_.plan.ranks, "The ranks of each entry", kMostRanks);
    AddChoice<pb::Wireup::Value>(app_, "--wireup", run_.plan.wireup, {"none", "env", "mpi"},
                                 "How ranks find each other: not at all, as under torchrun (the "
                                 "default for several), or as under mpirun");
    app_.add_flag("--isolate", run_.plan.isolate, "Give each test a worker of its own");
    app_.add_flag("--clean-leftovers", run_.plan.clean_leftovers,
                  "End the processes and remove the shared memory that a test leaves");
    AddParsed(app_, "--deadline", "TIME", run_.deadline_s, ParseTimeLimit,
              "End the whole run by then, with stack traces and reports");
    app_.add_flag("--stream", run_.stream, "Show the tests' output as it comes");
    act_ = [this] { return RunCommand(run_); };
  }

  void DefineRun() {
    AddSuite();
    AddCount(app_, "--jobs", run_.plan.jobs, "Share each entry's tests among this many workers",
             kMostJobs);
    AddCount(app_, "--retries", run_.plan.retries, "Try a red test again, in a fresh worker",
             kMostEntryRetries, 0);
    app_.add_flag("--fail-fast", run_.fail_fast, "Stop at the first red test");
    app_.add_flag("--debug", run_.debug, "Hold a process at its fatal signal, for gdb");
    AddCheckedList(app_, "--retry-on", "CAUSE", run_.plan.retry_on, CheckedRetryCause,
                   "Retry only this cause, or infrastructure, on another node if there is one");
    AddList(app_, "--durations", "RUN", run_.durations,
            "Balance shards and jobs by the durations in this run");
    AddText(app_, "--history", "DIR", run_.history,
            "Say of each finding whether the runs in this folder had it");
    AddText(app_, "--resume", "RUN", run_.resume, "Carry on with a run that was killed");
    CLI::Option* dry_run = app_.add_flag("--dry-run", run_.dry_run,
                                         "Print what would run, where, and in what environment");
    app_.add_flag("--json", run_.json, "Print the dry run as JSON")->needs(dry_run);
    BeginGroup(app_, "Choosing tests");
    AddParsed(app_, "--shard", "I/N", run_.shard, ParseShard, "One share of the suite, as in 2/8");
  }

  void DefineExec() {
    AddWatching();
    app_.add_flag("--watch-gpus", run_.watches_gpus, "Read Xids and device memory through NVML");
    act_ = [this] { return ExecCommand(run_); };
  }

  void DefineStress() {
    constexpr int kMostRounds = 1'000'000;
    AddSuite();
    BeginGroup(app_, "Rounds");
    AddCount(app_, "--count", rounds_,
             "Repeat each entry this often (default: 100, if nothing else ends it)", kMostRounds);
    AddParsed(app_, "--duration", "TIME", duration_s_, ParseDuration,
              "Start no round after this time: 90s, 10m, 2h");
    app_.add_flag("--until-failure", until_failure_, "Start no round after the first red one");
    AddCount(app_, "--jobs", run_.plan.jobs, "Rounds at once (default: one for each agent)",
             kMostJobs);
    act_ = [this] {
      run_.stress.emplace().set_count(rounds_.value_or(0));
      run_.stress->set_duration_s(duration_s_);
      run_.stress->set_until_failure(until_failure_);
      return RunCommand(run_);
    };
  }

  void DefineShow() {
    AddText(app_, "RUN", "", path_, "A run folder")->required();
    AddText(app_, "TEST", "", test_, "A test's id, a unique part of it, or a finding's signature");
    act_ = [this] { return ShowCommand(path_, test_); };
  }

  void DefineReport() {
    AddText(app_, "RUN", "", path_, "A run folder")->required();
    BeginGroup(app_, "Options");
    app_.add_flag("--markdown", markdown_, "Only print a summary for a pull request");
    act_ = [this] { return ReportCommand(path_, markdown_); };
  }

  void DefineMerge() {
    app_.add_option("RUN", runs_, "The run folder of a shard, or of a machine")->required();
    BeginGroup(app_, "Options");
    AddText(app_, "--out", "DIR", run_.out,
            "The merged run's folder, new or empty (default: a new one under rankwatch-runs/)");
    act_ = [this] { return MergeCommand(run_.out, runs_); };
  }

  void DefineHistory() {
    app_.add_option("RUN", history_.runs, "A run folder, its report.json, or a folder of runs")
        ->required();
    BeginGroup(app_, "Options");
    app_.add_flag("--json", history_.json, "Print JSON");
    AddText(app_, "--html", "FILE", history_.html,
            "Also write a page with a grid of tests by runs");
    act_ = [this] { return HistoryCommand(history_); };
  }

  void DefineCompare() {
    app_.add_option("NEW", compare_.runs, "A run folder, or its report.json; so is BASE")
        ->required();
    BeginGroup(app_, "Options");
    AddList(app_, "--base", "BASE", compare_.bases,
            "A baseline; each run gets the one with its labels");
    CLI::Option* json = app_.add_flag("--json", compare_.json, "Print JSON");
    app_.add_flag("--markdown", compare_.markdown, "Print a matrix for a pull request")
        ->excludes(json);
    AddText(app_, "--rows", "KEY", compare_.rows, "The label that gives the matrix's rows");
    AddText(app_, "--columns", "KEY", compare_.columns, "The label that gives its columns");
    act_ = [this] { return CompareCommand(compare_); };
  }

  void DefineWaivers() {
    app_.add_option("RUN", runs_, "A run folder, best one made with --run-waived")->required();
    BeginGroup(app_, "Options");
    app_.add_flag("--json", json_, "Print JSON");
    act_ = [this] { return WaiversCommand(runs_, json_); };
  }

  void DefinePolluter() {
    AddText(app_, "RUN", "", polluter_.run, "A run folder")->required();
    AddText(app_, "TEST", "", polluter_.test,
            "A test that was red there: its id, or a unique part of it")
        ->required();
    BeginGroup(app_, "Options");
    AddCount(app_, "--jobs", polluter_.jobs, "Trials at once (default: as many as fit, up to 8)",
             kMostJobs);
    app_.add_flag("--json", polluter_.json, "Print JSON");
    act_ = [this] { return PolluterCommand(polluter_); };
  }

  void DefineDoctor() {
    BeginGroup(app_, "Options");
    CLI::Option* nccl = AddText(app_, "--nccl", "PATH", doctor_.nccl, "Probe this libnccl.so");
    AddText(app_, "--python", "PATH", doctor_.python, "Probe the NCCL that this Python loads")
        ->excludes(nccl);
    app_.add_flag("--json", doctor_.json, "Print JSON");
    act_ = [this] { return DoctorCommand(doctor_); };
  }

  void DefineCore() {
    AddText(app_, "FILE", "", path_, "A core file")->required();
    BeginGroup(app_, "Options");
    app_.add_flag("--json", json_, "Print JSON");
    act_ = [this] { return CoreCommand(path_, json_); };
  }

  CLI::App app_;
  std::function<int()> act_;
  bool takes_command_ = false;

  RunOptions run_;
  std::optional<int> rounds_;
  double duration_s_ = 0;
  bool until_failure_ = false;
  CompareOptions compare_;
  HistoryOptions history_;
  DoctorOptions doctor_;
  PolluterOptions polluter_;
  std::filesystem::path path_;
  std::vector<std::filesystem::path> runs_;
  std::string test_;
  bool json_ = false;
  bool markdown_ = false;
};

}  // namespace rankwatch
