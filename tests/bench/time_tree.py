"""Runs a command, and writes the processor time of all its processes to the file `seconds`."""

import ctypes
import os
import subprocess
import sys
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36

# An engine does not wait for its workers, whose time would so be lost.
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
status = subprocess.call(sys.argv[1:])
with suppress(ChildProcessError):
    while True:
        os.wait()
with open("seconds", "w") as file:
    file.write(str(sum(os.times()[:4])))
sys.exit(status)
