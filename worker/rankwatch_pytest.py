"""Tells rankwatch's witness what a pytest session is doing.

It runs in the user's own interpreter, so it needs only the standard library, and it starts no
thread and sets no signal handler. The messages are those of proto/worker.proto.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

# Tests patch these modules, so their functions are bound before any test runs.
import faulthandler
import os
from _socket import AF_UNIX, MSG_NOSIGNAL, SCM_RIGHTS, SOCK_STREAM, SOL_SOCKET, socket
from array import array
from collections.abc import Generator, Sequence
from contextlib import suppress
from fcntl import F_DUPFD_CLOEXEC, fcntl
from itertools import count
from json import dumps, loads
from os import close, fstat, getpid
from os import open as open_path
from pathlib import Path
from threading import RLock
from traceback import walk_tb
from typing import Any

import pytest

Message = dict[str, Any]
HookWrapper = Generator[None, Any, None]

# Out of the way of tests that expect the lowest free descriptor.
FIRST_DESCRIPTOR = 200
MOST_CAPTURED = 1 << 23
MOST_DETAILS = 1 << 16

session_numbers = count()


def clean(text: object, most: int = MOST_DETAILS) -> str:
    """Returns the end of `text`, without the lone surrogates that JSON readers refuse."""
    return str(text)[-most:].encode(errors="backslashreplace").decode()


class Link:
    """The connection to the witness. It is mute in forked children and once the witness is gone."""

    def __init__(self, path: str, delegate: bool) -> None:
        self._folder, self._name = os.path.split(path)
        self._pid = getpid()
        self._hello = {"session": f"{self._pid}.{next(session_numbers)}", "delegate": delegate}
        self._lock = RLock()
        self._socket: socket | None = None
        self._inode = 0
        self.welcome = self._connect()
        os.register_at_fork(after_in_child=self.close)

    def send(self, message: Message, descriptors: Sequence[int] = (), wait: bool = False) -> None:
        """Writes unbuffered, so that the message outlives the process. May wait for an answer."""
        if self._socket is None or getpid() != self._pid:
            return
        with self._lock, suppress(OSError):
            if not self._is_ours():
                self.close()
                self._connect()
            self._write(message, descriptors)
            if wait:
                self._read()

    def close(self) -> None:
        if self._socket is not None:
            ours = self._is_ours()
            descriptor = self._socket.detach()
            self._socket = None
            if ours:
                close(descriptor)

    def _is_ours(self) -> bool:
        """A test may have closed the descriptor, and opened something else under its number."""
        try:
            return self._socket is not None and fstat(self._socket.fileno()).st_ino == self._inode
        except OSError:
            return False

    def _connect(self) -> Message:
        # A socket's address is short, so the folder is named by a descriptor.
        folder = open_path(self._folder, os.O_PATH)
        first = socket(AF_UNIX, SOCK_STREAM)
        try:
            first.setblocking(True)
            first.connect(f"/proc/self/fd/{folder}/{self._name}")
            self._socket = socket(fileno=fcntl(first.fileno(), F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR))
        finally:
            first.close()
            close(folder)
        self._socket.setblocking(True)
        self._inode = fstat(self._socket.fileno()).st_ino
        self._write({"hello": self._hello})
        return self._read()

    def _write(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        assert self._socket is not None
        line = dumps(message).encode() + b"\n"
        if descriptors:
            rights = (SOL_SOCKET, SCM_RIGHTS, array("i", descriptors))
            line = line[self._socket.sendmsg([line], [rights], MSG_NOSIGNAL) :]
        if line:
            self._socket.sendall(line, MSG_NOSIGNAL)

    def _read(self) -> Message:
        assert self._socket is not None
        line = b""
        while not line.endswith(b"\n"):
            more = self._socket.recv(1 << 20)
            if not more:
                raise ConnectionResetError
            line += more
        answer: Message = loads(line)
        return answer


class Selection:
    """Leaves out the tests that fall to other workers, or that ran before a worker died."""

    def __init__(self, selection: Message) -> None:
        self._part = selection.get("part", {})
        self._done = set(selection.get("done", ()))
        self._pending = set(selection.get("pending", ()))
        self._fatal = set(selection.get("fatalCollectors", ()))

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
        if clean(collector.nodeid) in self._fatal:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        ids = {clean(item.nodeid) for item in session.items}
        wanted = set(sorted(ids)[self._part.get("index", 0) :: self._part.get("count", 1)])
        if self._pending and not ids.isdisjoint(self._pending | self._done):
            wanted = ids & self._pending
        wanted -= self._done
        if wanted != ids:
            left_out = [item for item in session.items if clean(item.nodeid) not in wanted]
            session.items[:] = [item for item in session.items if clean(item.nodeid) in wanted]
            session.config.hook.pytest_deselected(items=left_out)


class LastWords:
    """Hands over what pytest captures, since pytest takes it along when it dies."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._shared_files = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        logging = session.config.pluginmanager.get_plugin("logging-plugin")
        if logging is None:
            return
        format_record = logging.report_handler.format

        def format_and_send(record: object) -> str:
            text: str = format_record(record)
            self._link.send({"logged": clean(text) + "\n"})
            return text

        logging.report_handler.format = format_and_send

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self._share_files(collector.config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._share_files(item.config)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.sections:
            self._send_captured(report.sections, "", "collection")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> HookWrapper:
        outcome = yield
        if outcome.excinfo is None:
            report = outcome.get_result()
            following = "call" if report.when == "setup" and report.passed else "teardown"
            if not is_subtest(report):
                self._send_captured(report.sections, f" {report.when}", following)

    def _share_files(self, config: pytest.Config) -> None:
        """Called while capture is on: descriptors 1 and 2 then lead to its files."""
        if not self._shared_files and config.getoption("capture", None) == "fd":
            self._shared_files = True
            self._link.send({"captureFiles": True}, descriptors=(1, 2))

    def _send_captured(self, sections: list[tuple[str, str]], when: str, following: str) -> None:
        texts = dict(sections)
        captured = {"next": following}
        for stream in ("out", "err"):
            if text := texts.get(f"Captured std{stream}{when}"):
                captured[stream] = clean(text, MOST_CAPTURED)
        self._link.send({"captured": captured})


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


def python_stack(excinfo: pytest.ExceptionInfo[BaseException]) -> list[Message]:
    """Returns the frames of an exception, innermost first."""
    return [
        {"function": clean(code.co_name), "file": clean(code.co_filename), "line": line or 0}
        for code, line in ((frame.f_code, line) for frame, line in walk_tb(excinfo.tb))
    ][:-257:-1]


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return clean(f"expected failure: {report.wasxfail}".removesuffix(": "))
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
    return clean(reason).removeprefix("Skipped: ")


def failure(report: pytest.TestReport | pytest.CollectReport, phase: str | None) -> Message:
    crash = getattr(report.longrepr, "reprcrash", None)
    details = clean(report.longreprtext)
    message = clean(crash.message[:4000]) if crash else details.rstrip().rpartition("\n")[2]
    return {
        "tests": [clean(report.nodeid)],
        "message": message,
        "details": details,
        "phase": phase,
    }


class Progress:
    """Reports what is collected, what starts, and how it ends."""

    def __init__(self, config: pytest.Config, link: Link) -> None:
        self._config = config
        self._link = link
        self._in_step = link.welcome.get("inStep", False)
        self._collecting = ""
        self._running: str | None = None
        self._results: dict[str, Message] = {}
        self._stack: list[Message] = []
        self._own_limit = 0.0
        self._exit_status = 0

    def pytest_sessionstart(self) -> None:
        root = os.path.relpath(self._config.rootpath, self._config.invocation_params.dir)
        arguments = [clean(word) for word in self._config.getoption("file_or_dir", None) or ()]
        self._link.send({"sessionStarted": {"arguments": arguments, "root": clean(root)}})

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        path = collector.nodeid.split("::")[0]
        if path not in ("", ".", self._collecting):
            self._collecting = path
            self._link.send({"collecting": clean(path)})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        name = self._name(report.nodeid, report.nodeid.split("::")[0], None)
        finished: Message = {"tests": [name["id"]], "name": name}
        if report.failed:
            self._link.send({"failed": failure(report, "collection")})
            finished["result"] = "FAILED"
        else:
            finished.update(result="SKIPPED", skipReason=skip_reason(report))
        self._link.send({"finished": finished})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: pytest.Session) -> HookWrapper:
        yield
        tests = [self._name(item.nodeid, *item.location[:2]) for item in session.items]
        most = self._config.getoption("maxfail", 0) or 0
        self._link.send({"collected": {"tests": tests, "maxFailures": most}})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> HookWrapper:
        outcome = yield
        if outcome.excinfo is None:
            self._wait_for_gang()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> HookWrapper:
        self._wait_for_gang()
        self._running = item.nodeid
        self._link.send({"start": clean(item.nodeid)})
        outcome = yield
        if outcome.excinfo is None:
            self._running = None
            self._finish(item.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        self._stack = python_stack(call.excinfo) if call.excinfo else []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._config.pluginmanager.has_plugin("dsession"):
            return  # pytest-xdist's workers have reported this themselves.
        result = self._results.setdefault(report.nodeid, {"result": "PASSED", "durationS": 0.0})
        if report.failed:
            result["result"] = "FAILED"
            self._link.send({"failed": failure(report, report.when) | self._origin()})
        if is_subtest(report):
            return
        result["durationS"] += report.duration
        if report.skipped and result["result"] != "FAILED":
            result.update(result="SKIPPED", skipReason=skip_reason(report))
        if result["result"] == "FAILED":
            result["output"] = clean(report.capstdout + report.capstderr + report.caplog)
        if report.when == "teardown" and report.nodeid != self._running:
            self._finish(report.nodeid)  # Some plugins run tests in a loop of their own.

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        self._own_limit = float(settings.timeout)
        self._link.send({"ownLimitS": self._own_limit})

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        self._link.send({"ownLimitS": 0})

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        frames = [frame for frame in python_stack(excinfo) if "/_pytest/" not in frame["file"]]
        place = " in {function} ({file}:{line})".format(**frames[0]) if frames else ""
        self._link.send({"interrupted": clean(excinfo.exconly()) + place})

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._link.send({"interrupted": "an internal error, " + clean(excinfo.exconly())})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> HookWrapper:
        yield
        self._exit_status = int(session.exitstatus)

    def end(self) -> None:
        self._link.send({"sessionFinished": {"exitStatus": self._exit_status}})
        self._link.close()

    def _wait_for_gang(self) -> None:
        if self._in_step:
            self._link.send({"gate": True}, wait=True)

    def _origin(self) -> Message:
        """Says where the last exception came from, and whether pytest-timeout raised it."""
        for depth, frame in enumerate(self._stack):
            if frame["function"] == "timeout_sigalrm":
                waiting = [f for f in self._stack[depth:] if f["file"] != frame["file"]]
                return {"pythonStack": waiting, "passedLimitS": self._own_limit}
        return {"pythonStack": self._stack}

    def _finish(self, test: str) -> None:
        unreported = {"result": "SKIPPED", "skipReason": "pytest gave it no result"}
        result = self._results.pop(test, unreported)
        self._link.send({"finished": {"tests": [clean(test)], **result}})

    def _name(self, test: str, file: str, line: int | None) -> Message:
        """Names a test as pytest's --junitxml does."""
        address, bracket, parameters = clean(test).partition("[")
        path, *scopes = address.split("::")
        names = [path.removesuffix(".py").replace("/", "."), *scopes]
        prefix = self._config.getoption("junitprefix", None)
        return {
            "id": clean(test),
            "classname": ".".join([prefix, *names[:-1]] if prefix else names[:-1]),
            "name": names[-1] + bracket + parameters,
            "file": clean(file),
            "line": line or 0,
        }


# Last, so that pytest has already chosen where faulthandler writes.
@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    path = os.environ.get("RANKWATCH_SOCKET")
    if not path:
        return
    try:
        link = Link(path, delegate=hasattr(config, "workerinput"))
    except OSError:
        return  # The witness reports an entry whose pytest it never heard from.
    progress = Progress(config, link)
    config.add_cleanup(progress.end)
    config.pluginmanager.register(progress)
    config.pluginmanager.register(LastWords(link))
    if "selection" in link.welcome:
        config.pluginmanager.register(Selection(link.welcome["selection"]))
    if "faulthandlerFile" in link.welcome and faulthandler.is_enabled():
        file = open_path(link.welcome["faulthandlerFile"], os.O_WRONLY | os.O_APPEND)
        faulthandler.enable(file)
        config.add_cleanup(lambda: close(file))
