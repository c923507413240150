"""A sampler's worker, which is killed or outgrows its cgroup during or after its allocation."""

import os
import signal
import sys

import rankwatch_recorder as recorder

MIB = 1 << 20


def serve(when, how):
    recorder.mark("weights loaded")
    size = (512 if when == "during" else 16) * MIB
    with recorder.allocating_kv_pool("primary", size, tokens=8192, blocks=256) as pool:
        if (when, how) == ("during", "killed"):
            os.kill(os.getpid(), signal.SIGKILL)
        cache = b"k" * size
    pool.allocate_blocks(2, 8192)
    if how == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    return cache, b"l" * (512 * MIB)


serve(*sys.argv[1:])
