"""Tells the witness of each test's start and result, and waits wherever it must."""

from __future__ import annotations

import os
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quoted
from time import monotonic

from .link import Link, Message, line_of, names_in_parts

# Loading NCCL or CUDA takes longer than this, so the first test that uses either is followed by a
# pause. Another process may begin to use them at any time.
TRIVIAL_PHASE_S = 0.0005
PAUSE_INTERVAL_S = 0.1
MOST_RERUNS = 50
GATE = line_of({"gate": True})
PAUSE = line_of({"pause": True})


def has_cuda_dumps() -> bool:
    return "dump-pipe" in os.environ.get("CUDA_COREDUMP_PIPE", "")


def line_of_result(result: Message) -> bytes:
    """json.dumps would take a tenth of all that watching a trivial test costs."""
    if (
        len(result) > 3
        or result["result"] != "PASSED"
        or type(result.get("durationS")) is not float
    ):
        return line_of({"finished": result})
    test, seconds = quoted(result["tests"][0]), result["durationS"]
    return f'\n{{"finished":{{"tests":[{test}],"durationS":{seconds:.9f}}}}}\n'.encode()


class Reporter:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._in_step = link.welcome.get("inStep", False)
        self._is_inner = link.welcome.get("inner", False)
        self._acknowledged = link.welcome.get("acknowledgesResults", False)
        self._pauses_between_tests = link.welcome.get("pausesBetweenTests", False)
        self._has_dumps = has_cuda_dumps()
        self._next_pause = 0.0
        self._uses_gpu = self._may_be_broken = False

    def collected(self, names: Iterable[Message], end: Message) -> None:
        for tests in names_in_parts(names):
            self._link.send({"collected": {"tests": tests}})
        self._link.send({"collected": end})

    def wait_for_gang(self, even_alone: bool = False) -> None:
        if self._in_step or even_alone:
            self._link.send_line(GATE, wait=True)

    def start(self, test: str) -> None:
        # A worker whose CUDA context is broken is replaced at the gate.
        self.wait_for_gang(self._may_be_broken and not self._is_inner)
        if self._pauses_between_tests:
            self._link.send_line(PAUSE, wait=True)
        self._link.send_line(f'\n{{"start":{quoted(test)}}}\n'.encode())

    def note_work(self) -> None:
        """Something has failed, or has taken more than TRIVIAL_PHASE_S."""
        self._next_pause = 0

    def pause(self) -> None:
        """Lets the witness read NCCL's log and the GPU's events while they are this test's."""
        if monotonic() >= self._next_pause:
            each_time = self._link.send_line(PAUSE, wait=True).get("pauseEachTime")
            self._uses_gpu = bool(each_time)
            self._next_pause = 0 if each_time else monotonic() + PAUSE_INTERVAL_S

    def fail(self, failure: Message) -> None:
        self.pause()
        self._link.send({"failed": failure}, wait=self._acknowledged)

    def finish(self, result: Message) -> None:
        self.pause()
        self._link.send_line(line_of_result(result), wait=self._acknowledged)
        self._may_be_broken = self._uses_gpu and (self._has_dumps or result["result"] == "FAILED")
