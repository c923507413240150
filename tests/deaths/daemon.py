"""Leaves a daemon behind. Once the file `release` exists, it kills a child and says how it went."""

import os
import subprocess
from pathlib import Path

from processes import publish, wait_until

if pid := os.fork():
    publish("daemon.pid", str(pid))
else:
    os.setsid()
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    wait_until(Path("release").exists)
    child = subprocess.Popen(["sleep", "3600"])
    try:
        child.kill()
        publish("daemon.result", str(child.wait()))
    except OSError as error:
        publish("daemon.result", str(error))
