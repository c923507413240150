"""NCCL's warnings and versions, with the real library, which reports errors with no GPU."""

import re
import subprocess
from pathlib import Path

import pytest
from driver import PYTEST, PYTHON, REPOSITORY, Driver, Json, Run, wait_until

# Others would only slow the start.
ONLY_OUR_PLUGIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "rankwatch_pytest"}
NCCL = (REPOSITORY / ".venv/vendor/nvidia/nccl/lib/libnccl.so.2").resolve()
OTHER_NCCL = Path("/usr/local/cuda/lib64/libnccl.so.2").resolve()


@pytest.fixture(autouse=True)
def _with_nccl(rankwatch: Driver) -> None:
    assert NCCL.exists(), "./dev test unpacks it"
    for name in [name for name in rankwatch.environment if name.startswith("NCCL_")]:
        del rankwatch.environment[name]
    rankwatch.environment |= {"NCCL_LIBRARY": str(NCCL)} | ONLY_OUR_PLUGIN


def library(path: Path) -> Json:
    """As the library itself gives its version."""
    ask = f"import ctypes as c; v = c.c_int(); c.CDLL('{path}').ncclGetVersion(c.byref(v))"
    code = int(subprocess.check_output([PYTHON, "-S", "-c", f"{ask}; print(v.value)"]))
    version = f"{code // 10000}.{code // 100 % 100}.{code % 100}"
    return {"name": "NCCL", "path": str(path), "version": version}


def users(*names: str) -> list[str]:
    return [*PYTEST, *(f"nccl_users.py::test_{name}" for name in names)]


def misused(record: Json) -> list[str]:
    """The functions that a test or a finding has warnings of, once for each time."""
    return [
        warning["text"].split()[0]
        for warning in record["nccl_warnings"]
        for _ in range(warning["repeats"] + 1)
    ]


def by_test(run: Run) -> dict[str, list[str]]:
    return {re.split("::test_|[.](?!py)", t["id"])[-1]: misused(t) for t in run.report["tests"]}


@pytest.mark.parametrize("subcommand", ["run", "exec"])
def test_swallowed_error_of_a_probe_reaches_its_failed_test(
    rankwatch: Driver, subcommand: str
) -> None:
    run = rankwatch.start(subcommand, "--", *users("probe")).finish()
    (test,) = run.report["tests"]
    assert (run.status, test["outcome"], run.findings) == (1, "failed", [])
    (warning,) = test["nccl_warnings"]
    assert warning["text"].startswith("ncclCommQueryProperties : comm argument is NULL [")
    assert [warning["library"]] == test["libraries"] == run.report["libraries"] == [library(NCCL)]
    shown = rankwatch("show", run.file(""), test["id"]).stdout
    for text in (run.file("junit.xml").read_text(), shown):
        assert warning["text"] in text and str(NCCL) in text


def test_each_test_that_repeats_the_probe_has_its_warning(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *users("probe", "alternates[1]", "probe_again"))
    warned = ["ncclCommQueryProperties"]
    assert by_test(run) == {"probe": warned, "alternates[1]": [], "probe_again": warned}


def test_warning_at_import_reaches_the_red_tests_of_its_file(rankwatch: Driver) -> None:
    fails = "def test_it():\n    raise ValueError\n"
    guard = "import nccl_users\nnccl_users.supports_gin()\n"
    rankwatch.write({"guarded.py": guard + fails, "other.py": fails})
    guarded, other = rankwatch.run("--", *PYTEST, "guarded.py", "other.py").report["tests"]
    assert guarded["nccl_warnings"][0]["text"].endswith("(logged before the tests began)")
    assert other["nccl_warnings"] == []


def test_default_of_a_launch_script_still_applies(rankwatch: Driver) -> None:
    program = f"import ctypes; exit(ctypes.CDLL('{NCCL}').ncclCommCount(None, None))"
    script = 'NCCL_DEBUG=${NCCL_DEBUG:-INFO} python3 -c "$0"'
    run = rankwatch.exec("--", "sh", "-c", script, program)
    assert run.stdout.count("NCCL WARN CommCount") == 1
    assert "NCCL INFO" in run.stdout
    assert misused(run.report["tests"][0]) == ["CommCount"]


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({}, []),
        ({}, ["--witness", "passive"]),
        ({"NCCL_DEBUG": "WARN"}, []),
        ({"NCCL_DEBUG": "WARN", "PYTHONUNBUFFERED": "1", "PYTEST_ADDOPTS": "-s"}, []),
        ({"NCCL_DEBUG": "INFO", "PYTHONUNBUFFERED": "1"}, []),
        ({"NCCL_DEBUG": "INFO", "NCCL_DEBUG_FILE": "nccl.%h.%p.log"}, []),
    ],
    ids=["unset", "passive", "buffered", "uncaptured", "captured", "file"],
)
def test_quick_neighbours_keep_their_own_warnings(
    rankwatch: Driver, variables: dict[str, str], options: list[str]
) -> None:
    rankwatch.environment |= variables
    run = rankwatch.run(*options, "--", *users("alternates"))
    own = ["CommUserRank"] * 3 + ["CommCuDevice"]
    assert by_test(run) == {f"alternates[{turn}]": own * (turn % 4 == 2) for turn in range(40)}


@pytest.mark.parametrize("variables", [{}, {"NCCL_DEBUG": "WARN"}], ids=["unset", "warn"])
def test_googletest_neighbours_keep_theirs(rankwatch: Driver, variables: dict[str, str]) -> None:
    rankwatch.environment |= variables
    run = rankwatch.run("--", "bin/gtest_nccl", "--gtest_filter=Neighbours.*")
    assert {test: warned for test, warned in by_test(run).items() if warned} == {
        "SwallowsAndFails": ["CommUserRank"]
    }
    assert run.report["tests"][2]["nccl_warnings"][0]["library"] == library(NCCL)


def test_green_run_names_its_nccl_and_prints_nothing_more(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *users("quiet_and_healthy"))
    assert run.status == 0
    assert run.report["libraries"] == [library(NCCL)]


def test_children_and_forks_are_heard(rankwatch: Driver) -> None:
    names = ["child", "child_with_its_own_level", "child_with_its_own_file"]
    run = rankwatch.run("--", *users(*names, "alternates[0]", "forks"))
    assert by_test(run) == {
        "child": ["CommCount"],
        "child_with_its_own_level": ["CommCount", "CommCount", "CommUserRank"],
        "child_with_its_own_file": ["CommCount"],
        "alternates[0]": [],
        "forks": ["CommUserRank"],
    }
    tests = run.report["tests"]
    assert tests[0]["nccl_warnings"][0]["library"] == library(NCCL)
    assert tests[1]["message"] == "ValueError: all was seen"
    (own,) = rankwatch.directory.glob("own.*.log")
    assert "NCCL WARN CommCount" in own.read_text()


def test_diversion_yields_to_a_test_and_then_returns(rankwatch: Driver) -> None:
    names = ["child_is_not_diverted", "own_configuration_file", "reads_its_own_log"]
    run = rankwatch.run("--", *users(*names, "child"))
    assert list(run.outcomes.values()) == ["passed"] * 3 + ["failed"]
    # Only a logged warning has a site.
    assert run.report["tests"][3]["nccl_warnings"][0]["text"].endswith("]")


def test_diversion_can_be_switched_off(rankwatch: Driver) -> None:
    rankwatch.environment["RANKWATCH_NCCL_LOG"] = "off"
    settings = rankwatch.exec("--", "sh", "-c", 'env; cat "$NCCL_CONF_FILE"').stdout
    assert not re.search("^NCCL_DEBUG", settings, re.MULTILINE)


@pytest.mark.parametrize("setting", ["NCCL_ALGO=Ring", "NCCL_DEBUG_LEVELS=INFO"])
def test_the_file_in_home_is_not_displaced(rankwatch: Driver, setting: str) -> None:
    rankwatch.environment["HOME"] = str(rankwatch.directory)
    rankwatch.write({".nccl.conf": f"{setting}\n"})
    variables = rankwatch.exec("--", "env").stdout
    assert "NCCL_CONF_FILE=" not in variables
    assert ("NCCL_DEBUG_FILE=" in variables) == ("ALGO" in setting)


def test_nothing_is_copied_to_a_process_with_no_level_of_its_own(rankwatch: Driver) -> None:
    script = """
. "$NCCL_CONF_FILE"
printf "vm:$$:$$ [0] %s\\n" "int f(int, char*):8 NCCL WARN no EFA" "NCCL INFO a" >"$NCCL_DEBUG_FILE"
exit 1
"""
    run = rankwatch.exec("--", "sh", "-c", script)
    assert run.stdout == ""
    assert run.report["tests"][0]["nccl_warnings"][0]["text"] == "no EFA [int f(int, char*):8]"


@pytest.mark.parametrize("level", ["WARN", "VERSION"])
def test_last_warning_is_read_from_memory_where_the_log_is_out_of_reach(
    rankwatch: Driver, level: str
) -> None:
    rankwatch.environment["NCCL_DEBUG"] = level
    run = rankwatch.run("--", *users("child", "alternates[0]", "forks", "alternates[1]"))
    assert by_test(run)["child"] == ["CommCount"]
    assert "CommCount" not in by_test(run)["forks"]
    assert by_test(run)["alternates[1]"] == []


@pytest.mark.parametrize(
    "settings",
    [
        {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "ALL"},
        {"NCCL_DEBUG": "WARN", "NCCL_DEBUG_FILE": "nccl.log"},
        {"NCCL_DEBUG_FILE": "nccl.log"},
        {"NCCL_SOCKET_IFNAME": "lo"},
    ],
    ids=["stdout", "file", "file_alone", "other"],
)
@pytest.mark.parametrize("in_file", [False, True], ids=["variables", "nccl.conf"])
def test_users_settings_give_what_they_gave(
    rankwatch: Driver, settings: dict[str, str], in_file: bool
) -> None:
    def seen(run: Run) -> list[str]:
        log = rankwatch.directory / "nccl.log"
        texts = [run.stdout, log.read_text() if log.exists() else "no file"]
        log.unlink(missing_ok=True)
        return [re.sub(r"\d+", "", text) for text in texts]

    rankwatch.write({"nccl.conf": "".join(f"{key}={value}\n" for key, value in settings.items())})
    conf = {"NCCL_CONF_FILE": str(rankwatch.directory / "nccl.conf")}
    rankwatch.environment |= conf if in_file else settings
    program = f"import ctypes; exit(ctypes.CDLL('{NCCL}').ncclCommCount(None, None))"
    alone = seen(rankwatch.bare(PYTHON, "-c", program))
    run = rankwatch.exec("--", PYTHON, "-c", program)
    assert seen(run) == alone
    assert misused(run.report["tests"][0]) == ["CommCount"]


def test_each_of_two_copies_has_its_warning(rankwatch: Driver) -> None:
    if not OTHER_NCCL.exists():
        pytest.skip("the CUDA Toolkit here has no NCCL")
    rankwatch.environment["OTHER_NCCL_LIBRARY"] = str(OTHER_NCCL)
    (test,) = rankwatch.run("--", *users("two_copies")).report["tests"]
    both = [library(NCCL), library(OTHER_NCCL)]
    assert [warning["library"] for warning in test["nccl_warnings"]] == test["libraries"] == both


def test_outer_test_gets_the_warnings_of_its_red_inner_test(rankwatch: Driver) -> None:
    expected = {"inner_pytest": ["CommUserRank"] * 3 + ["CommCuDevice"]}
    assert by_test(rankwatch.run("--", *users("inner_pytest"))) == expected
    rankwatch.environment |= {"NCCL_DEBUG": "WARN", "PYTHONUNBUFFERED": "1"}
    assert by_test(rankwatch.run("--", *users("inner_pytest"))) == expected


def test_warning_of_a_rank_that_passes_reaches_the_test(rankwatch: Driver) -> None:
    (test,) = rankwatch.run("--ranks", "2", "--", *users("ranks")).report["tests"]
    assert test["failed_ranks"] == [0]
    assert [warning["rank"] for warning in test["nccl_warnings"]] == [1]


def test_nccl_error_needs_the_warning_and_the_last_words(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "bin/gtest_nccl", "--gtest_filter=Dies.*")
    assert run.causes == ["nccl_error", "uncaught_exception", "uncaught_exception"]
    assert set(run.outcomes.values()) == {"crashed"}
    error, other, words = run.findings
    assert "got NCCL error 4 (invalid argument), and then aborted" in error["summary"]
    assert misused(error) == misused(other) == ["CommCount"]
    assert misused(words) == []
    assert other["libraries"] == [library(NCCL)]
    assert any(str(NCCL) in line and "CommCount" in line for line in other["evidence"])


def test_leftover_of_a_passive_exec_may_go_on_logging(rankwatch: Driver) -> None:
    rankwatch.write(
        {
            "daemon.py": f"""
import ctypes, os, signal, time
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
nccl = ctypes.CDLL("{NCCL}")
nccl.ncclCommCount(None, None)
if os.fork() == 0:
    while not os.path.exists("go"):
        time.sleep(0.01)
    nccl.ncclCommCount(None, None)
    open("survived", "w").close()
"""
        }
    )
    assert rankwatch.exec("--witness", "passive", "--", PYTHON, "daemon.py").status == 0
    rankwatch.write({"go": ""})
    wait_until((rankwatch.directory / "survived").exists, "the daemon to log", limit_s=30)
    rankwatch.assert_no_process_left()
