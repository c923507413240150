"""Makes pytest-cov report on the whole run of an entry, however many launches that takes.

Each launch writes what it has measured into its job's folder after every test, so a death loses
only the test that died. At its end it adds that folder, and all that the launches before it have
reported, to pytest-cov's own data. The last report is then that of the whole run.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fcntl import LOCK_EX, LOCK_UN, flock
from importlib import import_module
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest
from rankwatch_session.link import Link, Message
from rankwatch_session.own_errors import attempt

from .guard import guarded
from .reports import HookWrapper


def job_folder() -> Path | None:
    """That of this job and rank, in the folder of its entry. None where rankwatch keeps none."""
    try:
        witness_folder = os.path.dirname(os.environ["RANKWATCH_SOCKET"])
        folder = Path(os.readlink(f"{witness_folder}/coverage"))
        folder.mkdir(parents=True, exist_ok=True)
    except (KeyError, OSError):
        return None
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps the entry's other jobs away from pytest-cov's files, where files can be locked."""
    with ExitStack() as stack:
        with suppress(OSError):
            file = stack.enter_context((folder.parent / "lock").open("w"))
            flock(file, LOCK_EX)
            stack.callback(flock, file, LOCK_UN)  # A forked child may hold the file too.
        yield


class CoverageStart:
    """Ends `lock` as soon as pytest-cov has started, since conftest.py may wait for other ranks."""

    def __init__(self, config: pytest.Config, lock: ExitStack) -> None:
        self._config = config
        self._lock = lock

    def pytest_plugin_registered(self) -> None:
        if self._config.pluginmanager.has_plugin("_cov"):
            self._lock.close()


@contextmanager
def starting(config: pytest.Config) -> Iterator[None]:
    """Surrounds the start of pytest-cov, which erases a file that another job may be reading."""
    with ExitStack() as lock:
        if folder := job_folder():
            lock.enter_context(locked(folder))
            config.pluginmanager.register(CoverageStart(config, lock))
        yield


@guarded
class WholeCoverage:
    def __init__(self, config: pytest.Config, link: Link) -> None:
        self._link = link
        self._plugin: Any = config.pluginmanager.get_plugin("_cov")
        wanted = getattr(self._plugin, "cov_controller", None) and not link.welcome.get("inner")
        folder = job_folder() if wanted else None
        self.is_measured = folder is not None
        self.verdict: Message = {}
        self._flush: Any = None
        self._turn = 0
        # A script may run several sessions, and each has a coverage of its own.
        own_key = f"{crc32(ascii(config.invocation_params.args).encode()):08x}"
        self._key: str = getattr(config, "workerinput", {}).get("rankwatch_coverage", own_key)
        self._job = folder or Path()
        self._folder = self._job / self._key

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["rankwatch_coverage"] = self._key

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> HookWrapper:
        self._folder.mkdir(exist_ok=True)
        with ExitStack() as lock:
            if not hasattr(session.config, "workerinput"):
                self._add_earlier_launches_at_finish(self._plugin.cov_controller, lock)
            self._measure_into_folder(self._plugin.cov_controller.cov)
            yield
        self._judge(session)

    def pytest_runtest_logfinish(self) -> None:
        if self._flush:
            self._flush()

    def _measure_into_folder(self, coverage: Any) -> None:
        """coverage.py has no public way to save that is cheap, or that writes somewhere else.

        In the current folder any other pytest-cov would take the file away while it is in use.
        """
        collector, data = getattr(coverage, "_collector", None), getattr(coverage, "_data", None)
        if not (hasattr(collector, "flush_data") and hasattr(data, "_filename")):
            return
        self._flush = coverage._collector.flush_data
        coverage._data._filename = str(self._folder / os.path.basename(coverage._data._filename))

        def flush_and_claim_news() -> bool:
            self._flush()
            return True  # Or the files that never ran would not be counted.

        coverage._collector.flush_data = flush_and_claim_news

    def _add_earlier_launches_at_finish(self, controller: Any, lock: ExitStack) -> None:
        finish = controller.finish
        reported = self._job.parent / f"{self._key}.reported"

        # Even after standing aside, since this launch's own data is in the folder.
        def finish_and_add() -> None:
            with ExitStack() as briefly:
                # The lock lasts until the report is written, unless no hook is left to end it.
                (briefly if self._link.has_stood_aside else lock).enter_context(locked(self._job))
                finish()
                files = [*self._folder.iterdir(), *([reported] if reported.exists() else [])]
                if files:
                    controller.cov.combine([str(file) for file in files], keep=True)
                    controller.cov.save()
                combined = Path(controller.cov.get_data().data_filename())
                attempt(self._link, self._keep, combined, files, reported)

        controller.finish = finish_and_add

    def _keep(self, combined: Path, files: list[Path], reported: Path) -> None:
        with reported.with_suffix(".turns").open("a") as turns:
            turns.write(".")
            self._turn = turns.tell()
        if combined.exists():
            for file in files:
                file.unlink()
            shutil.copyfile(combined, reported)

    def _judge(self, session: pytest.Session) -> None:
        total, options = self._plugin.cov_total, self._plugin.options
        if total is None or not options.cov_fail_under or options.collectonly:
            return
        check: Message = {"session": self._key, "turn": self._turn}
        self.verdict["coverage"] = check
        rule = import_module("coverage.results").should_fail_under
        if not rule(total, options.cov_fail_under, options.cov_precision):
            return
        check["shortfall"] = (
            f"a coverage of {total:.2f}% is less than the {options.cov_fail_under}% required"
        )
        # Other launches may yet add to it, so a script must go on. rankwatch judges the last.
        if "selection" in self._link.welcome:
            session.testsfailed -= 1
