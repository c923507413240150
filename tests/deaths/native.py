"""Calls into libdeaths.so. The end-to-end tests link `bin` to the folder of built programs."""

import ctypes
import os
from pathlib import Path

BIN = Path(__file__).with_name("bin")
DIE = str(BIN / "die")

libc = ctypes.CDLL(None, use_errno=True)
libc.dlopen.restype = ctypes.c_void_p

# ctypes would bind every symbol at once, and one is missing on purpose.
_path = str(BIN / "libdeaths.so")
deaths = ctypes.CDLL(_path, handle=libc.dlopen(os.fsencode(_path), os.RTLD_LAZY))
