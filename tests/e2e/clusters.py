"""Fixtures for the hosts and the Slurm of tests/cluster, which start once for all tests."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from driver import Driver
from hosts import Hosts
from slurm import PROGRAMS, Slurm


def _need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="session")
def hosts(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Hosts]:
    if os.geteuid() != 0:
        pytest.skip("only root can set up the hosts")
    _need("ip", "nsenter", "unshare", "mpirun")
    probe = ["unshare", "--net", "--mount", "--time", "ip", "link", "add", "br0", "type", "bridge"]
    if refusal := subprocess.run(probe, capture_output=True, text=True, check=False).stderr:
        pytest.skip(f"cannot set up the hosts: {refusal.strip()}")
    started = Hosts(tmp_path_factory.mktemp("hosts"))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture(scope="session")
def slurm_daemons(hosts: Hosts, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Slurm]:
    _need(*PROGRAMS)
    started = Slurm(hosts, tmp_path_factory.mktemp("slurm"))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def slurm(slurm_daemons: Slurm) -> Iterator[Slurm]:
    yield slurm_daemons
    slurm_daemons.cancel_jobs()


@pytest.fixture(params=["system", "openmpi5"])
def each_mpi(request: pytest.FixtureRequest, rankwatch: Driver) -> str:
    """Runs a test with the system's Open MPI, and with the prefix in RANKWATCH_OPENMPI5."""
    if request.param == "openmpi5":
        prefix = os.environ.get("RANKWATCH_OPENMPI5")
        if not prefix:
            pytest.skip("RANKWATCH_OPENMPI5 names no prefix with Open MPI 5, mpi4py and pytest")
        rankwatch.environment["PATH"] = f"{Path(prefix, 'bin')}:{rankwatch.environment['PATH']}"
        rankwatch.environment["LD_LIBRARY_PATH"] = str(Path(prefix, "lib"))
    return request.param
