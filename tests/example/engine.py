"""A toy engine for the manual's examples. Its beam search crashes unless FIXED is set."""

import ctypes
import os


def fill_block(address):
    ctypes.string_at(address)


def beam_search(width):
    if width > 1 and "FIXED" not in os.environ:
        fill_block(0)
    return width
