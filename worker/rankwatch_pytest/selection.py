"""Leaves out the tests that fall to other workers, that ran before a worker died, or that the
witness turns down.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path

import pytest
from rankwatch_session.link import Link
from rankwatch_session.share import function_of, is_given_up, still_to_run, turned_down
from rankwatch_session.texts import identifier

from .fixtures import key_of, shared_fixtures
from .guard import guarded
from .reports import earlier_ids, id_of, names_of


@guarded
class Selection:
    def __init__(self, config: pytest.Config, link: Link) -> None:
        selection = link.welcome.get("selection", {})
        self._link = link
        self._first_only = selection.get("firstOnly", False)
        self._earlier: list[str] = selection.get("collected", [])
        self._fatal = set(selection.get("fatalCollectors", ()))
        self._gives_up = "givenUp" in selection
        self._left_out_any = bool(self._fatal)
        self._order = {test: place for place, test in enumerate(selection.get("order", ()))}
        if self._order and getattr(config.option, "tx", None):
            config.option.tx = [config.option.tx[0].rpartition("*")[2]]  # One worker of xdist.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        fatal = {config.rootpath / collector for collector in self._fatal}

        def is_fatal(argument: str) -> bool:
            path = Path(os.path.abspath(config.invocation_params.dir / argument.split("::")[0]))
            return not fatal.isdisjoint((path, *path.parents))

        if fatal:
            config.args[:] = [argument for argument in config.args if not is_fatal(argument)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if identifier(collector.nodeid) in self._fatal:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._restore_ids(session.items)
        ids = {id_of(item.nodeid) for item in session.items}
        self._keep(session, still_to_run(self._link, ids))
        self._keep(session, ids - turned_down(self._link, names_of(session)))
        if self._gives_up:
            self._keep(session, {id_of(one.nodeid) for one in session.items if self._may_run(one)})
        if self._order:
            session.items.sort(key=lambda item: self._order.get(id_of(item.nodeid), 0))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        # pytest-xdist hands out tests by their position, and its controller has none.
        config = session.config
        under_xdist = hasattr(config, "workerinput") or config.pluginmanager.has_plugin("dsession")
        if self._first_only and not under_xdist:
            del session.items[1:]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A script must go on after a session whose tests have all run before."""
        if self._left_out_any and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def _keep(self, session: pytest.Session, wanted: set[str]) -> None:
        if left_out := [item for item in session.items if id_of(item.nodeid) not in wanted]:
            self._left_out_any = True
            session.items[:] = [item for item in session.items if id_of(item.nodeid) in wanted]
            session.config.hook.pytest_deselected(items=left_out)

    def _may_run(self, item: pytest.Item) -> bool:
        keys = (key_of(fixture, item) for fixture in shared_fixtures(item))
        return not is_given_up(self._link, id_of(item.nodeid), keys)

    def _restore_ids(self, items: list[pytest.Item]) -> None:
        """Parameters named by an address or a random number get their earlier ids, by position."""
        earlier = set(self._earlier)
        now = {id_of(item.nodeid) for item in items}
        vanished: dict[str, list[str]] = defaultdict(list)
        for test in self._earlier:
            if test not in now:
                vanished[function_of(test)].append(test)
        renamed: dict[str, list[pytest.Item]] = defaultdict(list)
        for item in items:
            if id_of(item.nodeid) not in earlier:
                renamed[function_of(id_of(item.nodeid))].append(item)
        for function, tests in vanished.items():
            if len(renamed[function]) == len(tests):
                for item, test in zip(renamed[function], tests):
                    earlier_ids[item.nodeid] = test
