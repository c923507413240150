"""Two ranks of real NCCL on one GPU, and what watching costs a GPU's work."""

import socket
from collections.abc import Callable

import pytest
from driver import Driver, Run


def pytest_of(python: str, *tests: str) -> list[str]:
    return [python, "-m", "pytest", *tests]


def run_ranks(rankwatch: Driver, python: str, name: str, *options: str) -> Run:
    command = pytest_of(python, f"two_ranks.py::test_{name}")
    return rankwatch.run("--ranks", "2", *options, "--", *command)


def test_fault(rankwatch: Driver, torch_python: str) -> None:
    """Two NCCL ranks: the one whose kernel faults is blamed"""
    run = run_ranks(rankwatch, torch_python, "one_rank_faults", "--timeout", "40s")
    assert (run.finding["cause"], run.finding["rank"]) == ("gpu_fault", 1)


def test_stuck_kernel(rankwatch: Driver, torch_python: str) -> None:
    """Two NCCL ranks: the one in its own kernel is blamed"""
    run = run_ranks(rankwatch, torch_python, "one_rank_is_stuck", "--cuda-dump", "--timeout", "25s")
    assert (run.finding["rank"], run.finding["kernel"]) == (1, "ExchangeWithPeer()")


@pytest.mark.parametrize("work", ["kernel launch", "collective"])
def test_cost(
    rankwatch: Driver, torch_python: str, work: str, record_property: Callable[[str, str], None]
) -> None:
    """The time of one"""
    is_pair = work == "collective"
    test = "two_ranks.py::test_collectives" if is_pair else "mishaps.py::test_launches"
    command = pytest_of(torch_python, test)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        world = ["WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", f"MASTER_PORT={spare.getsockname()[1]}"]
    bare = [
        rankwatch.start_bare("env", f"RANK={rank}", *world, *command) for rank in range(1 + is_pair)
    ]
    assert [started.finish().status for started in bare] == [0] * len(bare)
    result = rankwatch.directory / "microseconds"
    figures = [f"bare {float(result.read_text()):.2f} µs"]
    for name, options in (("watched", []), ("with dumps", ["--cuda-dump"])):
        assert rankwatch.run("--ranks", str(len(bare)), *options, "--", *command).status == 0
        figures.append(f"{name} {float(result.read_text()):.2f} µs")
    record_property("figures", ", ".join(figures))
