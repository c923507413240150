"""Has faulthandler write where the witness can read it, for when py-spy cannot help."""

from __future__ import annotations

import faulthandler
import os
from os import getpid
from os import open as open_path


class Tracebacks:
    """Gives this process, and each that it forks, a file named by its pid."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._wanted = True
        self._redirect()
        os.register_at_fork(after_in_child=self._redirect)

    def end(self) -> None:
        self._wanted = False

    def _redirect(self) -> None:
        if not self._wanted or not faulthandler.is_enabled():
            return
        try:
            file = open_path(f"{self._folder}/{getpid()}", os.O_WRONLY | os.O_CREAT, 0o600)
        except OSError:
            return
        faulthandler.enable(file)
