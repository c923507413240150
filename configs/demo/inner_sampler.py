"""The planted failure: on rank 1 the engine's worker writes through a null block pointer."""

import ctypes
import multiprocessing
import os

import pytest

BLOCK_BYTES = 4096


def fill_block(address: int) -> None:
    ctypes.memset(address, 0, BLOCK_BYTES)


def serve(beam_width: int) -> None:
    print(
        "[TensorRT-LLM][INFO] [MemUsageChange] "
        "Allocated 2.00 GiB for max tokens in paged KV cache (65536).",
        flush=True,
    )
    block = ctypes.create_string_buffer(BLOCK_BYTES)
    planted = beam_width > 1 and os.environ["RANK"] == "1"
    fill_block(0 if planted else ctypes.addressof(block))


@pytest.mark.parametrize("beam_width", [1, 4])
def test_beam_search(beam_width: int) -> None:
    worker = multiprocessing.get_context("fork").Process(target=serve, args=(beam_width,))
    worker.start()
    worker.join()
    assert worker.exitcode == 0
