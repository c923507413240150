"""The connection to the witness. The messages are those of proto/worker.proto."""

from __future__ import annotations

# Tests patch these modules, so their functions are bound before any test runs.
import os
from _socket import AF_UNIX, MSG_NOSIGNAL, SCM_RIGHTS, SOCK_STREAM, SOL_SOCKET, socket
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from errno import ECONNRESET
from fcntl import F_DUPFD_CLOEXEC, fcntl
from itertools import count
from json import dumps, loads
from os import close, fstat, getpid
from os import open as open_path
from resource import RLIMIT_NOFILE, getrlimit
from threading import RLock
from typing import Any, TypeVar

Message = dict[str, Any]
Item = TypeVar("Item")

CHARACTERS_IN_A_PART = 1 << 20

# Out of the way of tests that expect the lowest free descriptor.
FIRST_DESCRIPTOR = 200

session_numbers = count()


class Link:
    """It is mute in forked children and once the witness is gone."""

    def __init__(self, path: str, **hello: bool) -> None:
        self._folder, self._name = os.path.split(path)
        self._pid = getpid()
        self._hello = {"session": f"{self._pid}.{next(session_numbers)}", **hello}
        self._lock = RLock()
        self._socket: socket | None = None
        self._inode = 0
        self._interrupted = False
        self._closed = False
        self.has_stood_aside = False
        _, self.welcome = self._connect()
        os.register_at_fork(after_in_child=self.close)

    def send(
        self, message: Message, descriptors: Sequence[int] = (), wait: bool = False
    ) -> Message:
        """Writes unbuffered, so that the message outlives the process. May wait for an answer."""
        return self.send_line(line_of(message), descriptors, wait)

    def send_line(
        self, line: bytes, descriptors: Sequence[int] = (), wait: bool = False
    ) -> Message:
        """The same for a message that is spelled out already, as those of each test are."""
        if self._closed or getpid() != self._pid:
            return {}
        with self._lock:
            try:
                connection = self._socket
                if connection is None or self._interrupted or not self._is_ours():
                    self._drop()
                    connection, _ = self._connect()
                if descriptors:
                    rights = (SOL_SOCKET, SCM_RIGHTS, array("i", descriptors))
                    line = line[connection.sendmsg([line], [rights], MSG_NOSIGNAL) :]
                if line:
                    connection.sendall(line, MSG_NOSIGNAL)
                return read(connection) if wait else {}
            except BaseException as error:
                # A signal's handler may raise, as pytest-timeout's does. An answer may then be on
                # its way, and would be taken for the next; so the next message connects anew.
                self._interrupted |= wait
                if not isinstance(error, OSError) or error.errno is None:
                    raise  # A handler's TimeoutError is an OSError too.
                return {}

    def stand_aside(self, reason: str) -> None:
        """The last message."""
        self.has_stood_aside = True
        self.send({"stoodAside": {"reason": reason}})
        self.close()

    def close(self) -> None:
        self._closed = True
        self._drop()

    def _drop(self) -> None:
        ours = self._is_ours()
        connection, self._socket = self._socket, None
        if connection is not None:
            descriptor = connection.detach()
            if ours:
                close(descriptor)

    def _is_ours(self) -> bool:
        """A test may have closed the descriptor, and opened something else under its number."""
        try:
            return self._socket is not None and fstat(self._socket.fileno()).st_ino == self._inode
        except OSError as error:
            if error.errno is None:
                raise  # A signal handler's.
            return False

    def _connect(self) -> tuple[socket, Message]:
        """Gives the welcome too. A connection is kept only once that has been read."""
        # A socket's address is short, so the folder is named by a descriptor.
        folder = open_path(self._folder, os.O_PATH)
        first = socket(AF_UNIX, SOCK_STREAM)
        try:
            first.setblocking(True)
            first.connect(f"/proc/self/fd/{folder}/{self._name}")
            lowest = min(FIRST_DESCRIPTOR, getrlimit(RLIMIT_NOFILE)[0] * 3 // 4)
            connection = socket(fileno=fcntl(first.fileno(), F_DUPFD_CLOEXEC, lowest))
        finally:
            first.close()
            close(folder)
        try:
            connection.setblocking(True)
            connection.sendall(line_of({"hello": self._hello}), MSG_NOSIGNAL)
            welcome = read(connection)
        except BaseException:
            connection.close()
            raise
        self._drop()  # That of a signal's handler that has sent something meanwhile.
        self._inode = fstat(connection.fileno()).st_ino
        self._socket = connection
        self._interrupted = False
        return connection, welcome


def in_parts(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yields lists that each fit a message. None is empty."""
    part: list[Item] = []
    size = 0
    for item in items:
        part.append(item)
        size += size_of(item)
        if size > CHARACTERS_IN_A_PART:
            yield part
            part, size = [], 0
    if part:
        yield part


def names_in_parts(names: Iterable[Message]) -> Iterator[list[Message]]:
    return in_parts(names, lambda name: len(name["id"] + name["classname"] + name["file"]))


def line_of(message: Message) -> bytes:
    # The first newline ends a message that was interrupted, and whatever a test may have written.
    return f"\n{dumps(message)}\n".encode()


def read(connection: socket) -> Message:
    line = bytearray()
    while not line.endswith(b"\n"):
        more = connection.recv(1 << 16)
        if not more:
            raise OSError(ECONNRESET, "the witness is gone")
        line += more
    answer: Message = loads(line)
    return answer
