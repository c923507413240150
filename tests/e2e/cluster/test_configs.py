"""The suites and batch scripts in configs/, with GPUs that are only names."""

import dataclasses

import pytest
import steady_suite
from driver import REPOSITORY, Driver, Run, wait_until
from launchers import NO_PLUGINS, Job, sbatch
from slurm import Slurm

CONFIGS = REPOSITORY / "configs"
DGX_SUITE = CONFIGS / "dgx-b200.yaml"


@pytest.fixture(autouse=True)
def quick_starts(rankwatch: Driver) -> None:
    rankwatch.environment |= NO_PLUGINS


def submit(rankwatch: Driver, slurm: Slurm, script: str, suite: object, *options: str) -> Job:
    job = sbatch(rankwatch, slurm, *options, CONFIGS / script, str(suite))
    return dataclasses.replace(job, folder=rankwatch.directory / f"rankwatch-runs/job-{job.id}")


def check(run: Run, passed: int, skipped: list[str]) -> None:
    assert (run.status, run.findings) == (0, [])
    assert [test for test, outcome in run.outcomes.items() if outcome != "passed"] == skipped
    assert len(run.outcomes) == passed + len(skipped)


def test_local_suite(rankwatch: Driver) -> None:
    check(rankwatch.run(CONFIGS / "local.yaml"), passed=8, skipped=[])


def test_dgx_suite_under_mpirun(rankwatch: Driver) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "0,1,2,3,4,5,6,7"
    run = rankwatch.run(DGX_SUITE, under=["mpirun", "-n", "8"])
    check(run, passed=7, skipped=["collectives-2node"])


def test_dgx_suite_alone_on_a_small_machine(rankwatch: Driver) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "0,1"
    too_big = ["rendezvous-4gpu", "collectives-8gpu", "collectives-2node"]
    check(rankwatch.run(DGX_SUITE), passed=5, skipped=too_big)


def test_dgx_suite_in_a_job_of_one_node(rankwatch: Driver, slurm: Slurm) -> None:
    run = submit(rankwatch, slurm, "one-node.sbatch", DGX_SUITE).finish()
    check(run, passed=7, skipped=["collectives-2node"])


def test_dgx_suite_in_a_job_of_two_nodes(rankwatch: Driver, slurm: Slurm) -> None:
    check(submit(rankwatch, slurm, "multi-node.sbatch", DGX_SUITE).finish(), passed=8, skipped=[])


def test_requeued_job_carries_on(rankwatch: Driver, slurm: Slurm) -> None:
    job = submit(rankwatch, slurm, "multi-node.sbatch", steady_suite.write(rankwatch), "--nodes=3")
    wait_until(lambda: steady_suite.all_wait(rankwatch), "every part to be in its last test")
    slurm.ask("scontrol", "requeuehold", job.id)
    wait_until(lambda: slurm.ask("squeue", "-h", "-o%T").strip() == "PENDING", "the job to stop")
    steady_suite.release(rankwatch)
    slurm.ask("scontrol", "update", f"JobId={job.id}", "StartTime=now")
    slurm.ask("scontrol", "release", job.id)

    run = job.finish()
    tests = len(steady_suite.PARTS) * steady_suite.TESTS_PER_PART
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"] * tests)
    assert steady_suite.count_starts(rankwatch) == tests + len(steady_suite.PARTS)
