"""A suite with every kind of gang and one planted fault, for three nodes with two GPUs each."""

from driver import Driver, Run, has_frame
from hosts import NAMES
from launchers import noting, places, pytest_entry, write_suite

BEFORE, AFTER = (f"spread_world.py::test_roll_call[{when}]" for when in ("before", "after"))
VICTIM = "spread_world.py::test_last_rank_faults"
NATIVE = ["First.Passes", "Last.Passes"]


def write(rankwatch: Driver) -> str:
    return write_suite(
        rankwatch,
        world=pytest_entry(BEFORE, VICTIM, AFTER, ranks=3, wireup="mpi", gpus=2),
        wide=noting("wide", ranks=6, gpus=1),
        controller=noting("controller", "single", gpus="all"),
        single=noting("single", "controller", gpus=1),
        native={"command": ["bin/gtest_deaths", f"--gtest_filter={':'.join(NATIVE)}"]},
        huge=noting("huge", gpus=4),
    )


def check(rankwatch: Driver, run: Run) -> None:
    passed = [BEFORE, AFTER, "wide", "controller", "single", *NATIVE]
    assert run.outcomes == dict.fromkeys(passed, "passed") | {VICTIM: "crashed", "huge": "skipped"}
    assert (run.status, run.report["complete"]) == (1, True)

    finding = run.finding
    assert (finding["cause"], finding["test"]) == ("segfault", VICTIM)
    assert (finding["host"], finding["rank"]) == ("h3", 2)
    assert has_frame(finding["native_stack"], "WriteThroughNull")
    peers = {(peer["host"], peer["rank"]) for peer in finding["consequences"]}
    assert peers == {("h1", 0), ("h2", 1)}

    noted = [f"{when}.{rank}" for when in ("before", "after") for rank in range(3)]
    pids = {(rankwatch.directory / name).read_text() for name in noted}
    assert len(pids) == 6, "the test after the fault needs a fresh world"

    wide = places(rankwatch, "wide")
    assert [place["host"] for place in wide] == sorted(NAMES * 2)
    assert [len(place["gpus"]) for place in wide] == [2] * 6
    [controller], [single] = places(rankwatch, "controller"), places(rankwatch, "single")
    assert (len(controller["gpus"]), len(single["gpus"])) == (2, 1)
    assert controller["host"] != single["host"]
    rankwatch.assert_no_process_left()
