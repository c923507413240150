"""Tells which threads and alarm a test leaves running."""

from __future__ import annotations

# Tests patch these modules, so their functions are bound before any test runs.
from signal import ITIMER_REAL, getitimer
from threading import Thread
from threading import enumerate as living_threads
from time import monotonic

from .link import Link, Message
from .texts import identifier

MOST_THREADS = 32
SAME_ALARM_S = 0.05


class Unfinished:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._threads = living_threads()
        self._owned: list[Message] = []
        self._alarm_due = 0.0

    def forget(self) -> None:
        """What runs now is no test's."""
        self._threads = living_threads()
        self._alarm_due = monotonic() + getitimer(ITIMER_REAL)[0]

    def assign(self, fixture: str) -> bool:
        """Gives the new threads to `fixture`, or with none to the test. True if there are any."""
        before, self._threads = self._threads, living_threads()
        if before == self._threads:
            return False
        new = [one for one in self._threads if one not in before and is_started(one)]
        for one in new[:MOST_THREADS]:
            thread: Message = {"kind": "thread", "name": identifier(one.name), "tid": one.native_id}
            self._owned.append(thread | {"fixture": fixture})
        return bool(new)

    def tell(self) -> None:
        self.assign("")
        if due_s := getitimer(ITIMER_REAL)[0]:
            known, self._alarm_due = self._alarm_due, monotonic() + due_s
            if abs(known - self._alarm_due) > SAME_ALARM_S:
                self._owned.append({"kind": "alarm", "name": "SIGALRM", "dueS": due_s})
        if self._owned:
            self._link.send({"unfinished": {"leftovers": self._owned}})
            self._owned = []


def is_started(thread: Thread) -> bool:
    """Python also lists the threads of native libraries that have called into it."""
    return thread.native_id is not None and type(thread).__name__ != "_DummyThread"
