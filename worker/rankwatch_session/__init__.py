"""What rankwatch's parts for pytest and for unittest share.

They run in the user's own interpreter, so they need only the standard library, and start no thread
and set no signal handler. This file must load on any Python 3.
"""

import os
import sys

LEAST_PYTHON = (3, 9)


def why_python_is_unsupported() -> str:
    if sys.version_info < LEAST_PYTHON:
        return "it needs Python 3.9 or later, and this is " + sys.version.split()[0]
    return ""


def stand_aside(path: str, reason: str, delegate: bool = False) -> None:
    """Speaks the witness's protocol without the rest of this package."""
    import json
    import socket

    hello = {"hello": {"session": str(os.getpid()) + ".aside", "delegate": delegate}}
    # A socket's address is short, so the folder is named by a descriptor.
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("/proc/self/fd/" + str(folder) + "/" + os.path.basename(path))
            for message in (hello, {"stoodAside": {"reason": reason}}):
                connection.sendall(json.dumps(message).encode() + b"\n")
            connection.recv(1)
    finally:
        os.close(folder)
