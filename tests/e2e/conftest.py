"""The `rankwatch` fixture, and fixtures that skip a test on a machine that cannot run it."""

import os
import platform
import resource
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("browser", "cases", "driver", "launchers", "mixed_suite", "terminal")

from browser import Browser  # noqa: E402
from driver import BINARY, PROGRAMS, VICTIMS, Driver, wait_until  # noqa: E402

pytest_plugins = ["clusters"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Tests that share something slow to start go to one worker, and go first."""
    for item in items:
        for shared in {"hosts", "chromium", "archive"}.intersection(
            getattr(item, "fixturenames", ())
        ):
            item.add_marker(pytest.mark.xdist_group(shared))
    items.sort(key=lambda item: item.get_closest_marker("xdist_group") is None)


@pytest.fixture(scope="session", autouse=True)
def open_mpis_folder() -> Iterator[None]:
    """An mpirun removes this folder if it is empty, even under another one that is starting."""
    name = f"ompi.{platform.node().partition('.')[0]}.{os.getuid()}"
    folder = Path(tempfile.gettempdir(), name)
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder):
        yield


@pytest.fixture
def rankwatch(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Driver]:
    """A driver in a flat copy of tests/deaths, where `bin` leads to the built programs."""
    for needed in (BINARY, PROGRAMS):
        if not needed.exists():
            pytest.exit(f"{needed} is missing: run ./dev build", returncode=2)
    directory = tmp_path / "work"
    directory.mkdir()
    for file in [*VICTIMS.rglob("*.py"), VICTIMS / "pytest.ini"]:
        shutil.copy(file, directory)
    (directory / "bin").symlink_to(PROGRAMS)

    driver = Driver(directory, tmp_path)
    driver.environment["PYTHONPYCACHEPREFIX"] = str(tmp_path_factory.getbasetemp() / "bytecode")
    driver.environment["PYTEST_DEBUG_TEMPROOT"] = str(tmp_path)
    yield driver
    driver.end_processes()


@pytest.fixture
def x86() -> None:
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 faults on this")


@pytest.fixture
def mount_namespace(rankwatch: Driver) -> None:
    probe = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", "/dev/shm"]
    if rankwatch.bare(*probe).status != 0:
        pytest.skip("this user cannot mount a tmpfs in a namespace of its own")


@pytest.fixture
def core_files() -> None:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if not pattern.startswith("core") or "/" in pattern:
        pytest.skip(f"the kernel sends core files to {pattern}")
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("a hard limit is set on core files")


@pytest.fixture
def small_cgroup(rankwatch: Driver) -> Iterator[None]:
    """Names in SMALL_CGROUP a child of this process's memory cgroup, with 64 MiB and no swap."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = dict(line.split(":", 2)[1:] for line in lines)
    if "memory" in own:
        parent = Path(f"/sys/fs/cgroup/memory{own['memory']}")
        limit, swap = "memory.limit_in_bytes", "memory.swappiness"
    else:
        parent = Path(f"/sys/fs/cgroup{own.get('', '/')}")
        limit, swap = "memory.max", "memory.swap.max"
    if not os.access(parent, os.W_OK):
        pytest.skip(f"cannot make a cgroup in {parent}")

    group = parent / f"rankwatch-test-{uuid.uuid4().hex}"
    group.mkdir()
    try:
        if not (group / limit).exists():
            pytest.skip(f"{parent} does not hand the memory controller to its children")
        (group / limit).write_text("64M")
        if (group / swap).exists():
            (group / swap).write_text("0")
        rankwatch.environment["SMALL_CGROUP"] = str(group)
        yield
    finally:
        rankwatch.end_processes()
        wait_until(lambda: not (group / "cgroup.procs").read_text(), "the cgroup to empty")
        group.rmdir()


@pytest.fixture
def renderer() -> None:
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is not installed")


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    """The browser, whose last page must have asked for nothing and raised no error."""
    yield chromium
    assert chromium.complaints() == []
    assert len([url for url in chromium.requests() if url != "data:,"]) == 1
