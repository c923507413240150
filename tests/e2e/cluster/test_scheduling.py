"""Which entries run, in what order and on which GPUs. The GPUs are only names."""

import json

import pytest
from driver import Driver
from launchers import noting, places, pytest_entry, write_suite

EIGHT_GPUS = "0,1,2,3,4,5,6,7"
AGENTS = {
    "no_launcher": [],
    "one_agent": ["mpirun", "-n", "1"],
    "eight_agents": ["mpirun", "-n", "8"],
    "a_gpu_each": [
        *("mpirun", "-n", "8", "sh", "-c"),
        *('CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec "$@"', "sh"),
    ],
}
FIVE_TESTS = "resumed.py::test_fixed_id"


def lines(rankwatch: Driver, file: str) -> list[str]:
    return (rankwatch.directory / file).read_text().splitlines()


@pytest.mark.parametrize("agents", AGENTS)
def test_gangs_are_packed_side_by_side(rankwatch: Driver, agents: str) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = EIGHT_GPUS
    small = ["one", "another", "two", "four"]
    suite = write_suite(
        rankwatch,
        one=noting("one", *small, gpus=1),
        another=noting("another", *small, gpus=1),
        two=noting("two", *small, gpus=2),
        four=noting("four", *small, ranks=4, gpus=1),
        eight=noting("eight", gpus=8),
        hidden=noting("hidden", gpus="none"),
    )
    run = rankwatch.run(suite, under=AGENTS[agents])
    assert (set(run.outcomes.values()), run.status) == ({"passed"}, 0)
    gpus = {name: places(rankwatch, name)[0]["gpus"] for name in run.outcomes}
    assert [len(gpus[name]) for name in [*small, "eight", "hidden"]] == [1, 1, 2, 4, 8, 0]
    assert sorted(gpu for name in small for gpu in gpus[name]) == EIGHT_GPUS.split(",")
    assert places(rankwatch, "hidden")[0]["environment"]["CUDA_VISIBLE_DEVICES"] == ""


def test_only_allotted_gpus_are_used(rankwatch: Driver) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "5,2"
    suite = write_suite(rankwatch, all=noting("all", gpus="all"), big=noting("big", gpus=4))
    run = rankwatch.run(suite)
    assert (run.outcomes, run.status) == ({"all": "passed", "big": "skipped"}, 0)
    assert places(rankwatch, "all")[0]["gpus"] == ["5", "2"]
    [skipped] = [test for test in run.report["tests"] if test["id"] == "big"]
    assert "needs 4 GPUs; this run has 2" in skipped["message"]


def test_run_in_which_nothing_fits_is_not_green(rankwatch: Driver) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = ""
    run = rankwatch.run(write_suite(rankwatch, big=noting("big", gpus=1)))
    assert (run.outcomes, run.status) == ({"big": "skipped"}, 3)


def test_longest_entry_of_an_earlier_run_starts_first(rankwatch: Driver) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "0"
    slow = {"command": ["sh", "-c", "echo slow >>order.txt; sleep 2"], "gpus": 1}
    quick = {"command": ["sh", "-c", "echo quick >>order.txt"], "gpus": 1}
    suite = write_suite(rankwatch, quick=quick, slow=slow)
    earlier = rankwatch.run(suite)
    assert rankwatch.run("--durations", earlier.folder, suite).status == 0
    assert lines(rankwatch, "order.txt") == ["quick", "slow", "slow", "quick"]


@pytest.mark.parametrize("option", [True, False], ids=["option", "key"])
def test_jobs_share_the_tests_of_an_entry(rankwatch: Driver, option: bool) -> None:
    rankwatch.environment |= {"FATAL": "1", "CUDA_VISIBLE_DEVICES": "0,1"}
    suite = write_suite(rankwatch, big=pytest_entry(FIVE_TESTS, gpus=1, jobs=1 if option else 2))
    run = rankwatch.run(*(["--jobs", "2"] if option else []), suite)
    assert sorted(run.outcomes.values()) == ["crashed", *["passed"] * 4]
    starts = [line.split() for line in lines(rankwatch, "started.txt")]
    assert sorted(number for number, _ in starts) == list("01234")
    assert len({pid for _, pid in starts}) >= 2


def test_jobs_share_the_tests_of_a_googletest_binary(rankwatch: Driver) -> None:
    whole = rankwatch.run("--", "bin/gtest_shapes")
    shared = rankwatch.run("--jobs", "3", "--", "bin/gtest_shapes")
    assert (shared.outcomes, shared.status) == (whole.outcomes, whole.status)


def test_more_jobs_than_tests(rankwatch: Driver) -> None:
    rankwatch.environment["FATAL"] = ""
    run = rankwatch.run(write_suite(rankwatch, one=pytest_entry(f"{FIVE_TESTS}[0]", jobs=3)))
    assert (list(run.outcomes.values()), run.status) == (["passed"], 0)


@pytest.mark.parametrize("count", [2, 3], ids=["by_entry", "by_test"])
def test_every_test_falls_to_one_shard(rankwatch: Driver, count: int) -> None:
    rankwatch.environment["FATAL"] = ""
    suite = write_suite(rankwatch, five=pytest_entry(FIVE_TESTS), plain=noting("plain"))
    runs = [rankwatch.run("--shard", f"{index + 1}/{count}", suite) for index in range(count)]
    assert [run.status for run in runs] == [0] * count
    expected = ["plain", *(f"{FIVE_TESTS}[{number}]" for number in range(5))]
    assert sorted(test for run in runs for test in run.outcomes) == expected
    assert len(lines(rankwatch, "started.txt")) == 5


def test_variables_can_be_kept_and_dropped(rankwatch: Driver) -> None:
    rankwatch.environment |= {"SECRET_KEY": "1", "OTHER": "1"}
    entry = noting("entry", keep_env=["OMPI_COMM_WORLD_S*"], drop_env=["SECRET_*"])
    run = rankwatch.run(write_suite(rankwatch, entry=entry), under=["mpirun", "-n", "2"])
    assert run.status == 0
    names = {"SECRET_KEY", "OTHER", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"}
    seen = places(rankwatch, "entry")[0]["environment"]
    assert names & seen.keys() == {"OTHER", "OMPI_COMM_WORLD_SIZE"}


@pytest.fixture
def planned(rankwatch: Driver) -> str:
    rankwatch.environment |= {"CUDA_VISIBLE_DEVICES": "4,5,6", "SECRET_KEY": "hunter2"}
    pair = noting("pair", ranks=2, gpus=1, env={"NCCL_DEBUG": "WARN"}, drop_env=["SECRET_*"])
    return write_suite(rankwatch, pair=pair, big=noting("big", gpus=8))


@pytest.mark.parametrize("under", [[], ["mpirun", "-n", "2"]], ids=["alone", "mpirun"])
def test_dry_run_shows_placement_and_variables(
    rankwatch: Driver, planned: str, under: list[str]
) -> None:
    before = set(rankwatch.directory.iterdir())
    run = rankwatch.bare(*under, "rankwatch", "run", "--dry-run", planned)
    assert run.status == 0
    for words in ("CUDA_VISIBLE_DEVICES=4,5", "NCCL_DEBUG=WARN", "WORLD_SIZE=2", "SECRET_KEY"):
        assert words in run.stdout
    assert run.stdout.count("needs 8 GPUs; this run has 3") == 1
    assert ("PMIX_RANK" in run.stdout) == bool(under)
    assert "hunter2" not in run.output
    assert set(rankwatch.directory.iterdir()) == before


def test_dry_run_as_json(rankwatch: Driver, planned: str) -> None:
    entries = json.loads(rankwatch("run", "--dry-run", "--json", planned).stdout)["entries"]
    assert [(entry["name"], entry["action"], entry["reason"]) for entry in entries] == [
        ("pair", "run", ""),
        ("big", "skip", "needs 8 GPUs; this run has 3"),
    ]
