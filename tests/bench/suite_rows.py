"""What running a suite under rankwatch costs, beside the other ways to run it."""

from collections.abc import Iterator

from measure import MPIRUN, PROGRAMS, PYTEST, Bench, Estimate, Row, duration

TRIVIAL = """import pytest
{}
@pytest.mark.parametrize("number", range({}))
def test_it(number):
    assert {}
"""


def real_suite(bench: Bench) -> Iterator[Row]:
    suite = [*PYTEST, "--pyargs", "networkx.algorithms"]
    bench.cost([*suite, "--collect-only"])  # Compiles the tests.
    yield bench.suite_row("networkx.algorithms, a real pytest suite", suite, 1000, 4)


def trivial_pytest(bench: Bench) -> Iterator[Row]:
    bench.write("test_trivial.py", TRIVIAL.format("", 2000, "number >= 0"))
    suite = [*PYTEST, "test_trivial.py"]
    bench.cost(suite)
    times = bench.interleave(
        10, {"bare": bench.timer(suite), "ours": bench.timer(bench.watch("--", *suite), 2000)}
    )
    for name, flag in {"xdist": "-n1", "forked": "--forked"}.items():
        times[name] = [bench.cost([*suite, flag]).seconds]
    ratio = Estimate.of_ratios(times["ours"], times["bare"])
    yield Row(
        "2,000 trivial pytest tests",
        "; ".join(f"{name} {duration(times[name])}" for name in ("bare", "xdist", "forked")),
        f"{duration(times['ours'])}, {ratio.text('× bare')}",
        "≤ 1.15 ×",
        ratio.against(1.15),
    )


def trivial_gtest(bench: Bench) -> Iterator[Row]:
    program = PROGRAMS / "trivial_tests"
    bench.environment["TESTS"] = "1000"
    tests = (f'add_test(t{n} "{program}" --gtest_filter=Trivial.Case{n})\n' for n in range(1000))
    bench.write("CTestTestfile.cmake", "".join(tests))
    times = bench.interleave(
        6,
        {
            "bare": bench.timer([program]),
            "ours": bench.timer(bench.watch("--", program), 1000),
            "ctest -j2": bench.timer(["ctest", "-j2"]),
        },
    )
    faster = Estimate.of_ratios(times["ctest -j2"], times["ours"])
    yield Row(
        "1,000 trivial GoogleTest tests",
        "; ".join(f"{name} {duration(times[name])}" for name in ("bare", "ctest -j2")),
        f"{duration(times['ours'])}, {faster.text('× faster than ctest', 0)}",
        "≥ 50 ×",
        Estimate.of_ratios(times["ours"], times["ctest -j2"]).against(1 / 50),
    )


def mpi_tests(bench: Bench) -> Iterator[Row]:
    check = "MPI.COMM_WORLD.allreduce(number) == 2 * number"
    bench.write("test_mpi.py", TRIVIAL.format("from mpi4py import MPI", 100, check))
    suite = [*PYTEST, "test_mpi.py"]
    bare = [*MPIRUN, "-n", "2"]
    bench.cost([*bare, *suite])
    times = bench.interleave(
        10,
        {
            "one": bench.timer([*bare, *suite]),
            "ours": bench.timer(bench.watch("--ranks", "2", "--wireup", "mpi", "--", *suite), 100),
            "each": bench.timer([*bare, *PYTEST, "test_mpi.py::test_it[1]"]),
        },
    )
    ratio = Estimate.of_ratios(times["ours"], times["one"])
    yield Row(
        "100 two-rank MPI tests",
        f"one mpirun {duration(times['one'])}; an mpirun a test {duration(times['each'])} each",
        f"{duration(times['ours'])}, {ratio.text('× one mpirun')}",
        "≤ 1.25 ×",
        ratio.against(1.25),
    )
