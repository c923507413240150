"""count_signals.py LAST: prints each signal that it gets, and ends after the one called LAST."""

import os
import signal
import sys

# Python merges calls of a handler, but writes a byte here for every delivery.
reader, writer = os.pipe2(0)
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: None)

print("listening", flush=True)
name = None
while name != sys.argv[1]:
    name = signal.Signals(os.read(reader, 1)[0]).name
    print("got", name, flush=True)
