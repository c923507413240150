"""Stands in for the CUDA driver: tells NVML's stand-in what a process does, and writes dumps.

The lines are those of tests/nvml_stand_in/node.h. A dump is laid out as cudacoredump.h says.
"""

import os
import struct
import threading
import time
from pathlib import Path

GIB = 1 << 30
ILLEGAL_ADDRESS = "CUDA error: an illegal memory access was encountered"

_SYMTAB, _STRTAB, _RELA, _USER = 2, 3, 4, 0x80000000
_ABSOLUTE_64 = 2
_CODE, _DEVICES, _CONTEXTS, _UNITS, _GRIDS, _BLOCKS, _WARPS, _THREADS, _MODULES = (
    _USER + number for number in (7, 9, 10, 11, 12, 13, 14, 15, 16)
)


def tell(line):
    with open(os.environ["NVML_STAND_IN_NODE"], "a") as node:
        node.write(line + "\n")


def await_reading(gpu):
    """Returns once a witness has been sent what has been told so far."""
    node = Path(os.environ["NVML_STAND_IN_NODE"])
    start = len(node.read_text())
    while node.read_text()[start:].count(f"listed {gpu}") < int(os.environ.get("READINGS", 1)):
        time.sleep(0.01)
    time.sleep(0.02)


def allocate(size, gpu=None, pid=None):
    gpu = os.environ.get("GPU", 0) if gpu is None else gpu
    tell(f"uses {gpu} {pid or os.getpid()} {size} {os.environ.get('SHOWN_PID', '')}")
    await_reading(gpu)


_context = {}


def launch(faults):
    """After a fault, every launch of the process fails."""
    if not _context:
        allocate(GIB)
    _context["is_broken"] = faults or _context.get("is_broken")
    if _context["is_broken"]:
        raise RuntimeError("CUDA error: tensor memory not completely freed")


def xid(code, gpu=0, instance=""):
    tell(f"event {gpu} 8 {code} {instance}")


def _elf(kind, sections):
    """Each section is its type, bytes, link, info and size of a row. The first has index 1."""
    names = b"\0.strtab\0.shstrtab\0.cudbg\0"
    named = [*((19, *one) for one in sections), (1, _STRTAB, b"\0sm_90\0", 0, 0, 0)]
    body, headers = b"", bytes(64)
    for name, section_type, data, link, info, row in [*named, (9, _STRTAB, names, 0, 0, 0)]:
        fields = (name, section_type, 0, 0, 64 + len(body), len(data), link, info, 8, row)
        headers += struct.pack("<IIQQQQIIQQ", *fields)
        body += data + bytes(-len(data) % 8)
    count = len(sections) + 3
    fields = (kind, 0xBE, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, count, count - 1)
    ident = b"\x7fELF\2\1\1\x33\7" + bytes(7)
    return ident + struct.pack("<HHIQQQIHHHHHH", *fields) + body + headers


def _module(functions):
    names, symbols = b"\0", bytes(24)
    for name, address in functions.items():
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, address, 0x800)
        names += name.encode() + b"\0"
    return _elf(2, [(_STRTAB, names, 0, 0, 0), (_SYMTAB, symbols, 1, 1, 24)])


def _table(section_type, layout, size, rows, link, info):
    data = b"".join(struct.pack(layout, *row).ljust(size, b"\0") for row in rows)
    return (section_type, data, link, info, size)


def dump(warps_remain=True):
    """Two kernels run. A thread of the second faults, in a function that it has called."""
    healthy, faulty, called = 0x7F0000001000, 0x7F0000002000, 0x7F0000003000
    threads = [(called, 0, lane, 32 + lane, 0, 0, 14 if lane == 3 else 0) for lane in range(32)]
    error_address = (called if warps_remain else faulty) + 0x40
    sections = [
        _table(_DEVICES, "<Q", 88, [(0,)], 0, 0),
        (_CODE, _module({"_Z7healthyv": healthy}), 0, 0, 0),
        (_CODE, _module({"_Z6calledv": called, "_ZN7sampler5top_pEPf": faulty}), 0, 1, 0),
        _table(_GRIDS, "<4Q", 136, [(7, 1, 1, healthy), (8, 1, 2, faulty)], 1, 0),
        _table(_UNITS, "<IIIIQ", 48, [(0, 0, 0, 0, 0), (1, 0, 14, 1, error_address)], 1, 0),
        _table(_BLOCKS, "<Q3I", 56, [(7, 0, 0, 0), (8, 5, 1, 0)], 5, 1),
        _table(_WARPS, "<Q5I", 64, [(0, 0, 0, 0, 0, 0), (error_address, 1, 0, 0, 0, 1)], 6, 1),
        _table(_THREADS, "<QQ5I", 56, threads, 7, 1),
    ]
    return _elf(4, sections if warps_remain else sections[:5])


def _relocated(name):
    """A real cubin with its kernels apart, as the driver loads it, and the address of each."""
    image = bytearray(Path(os.environ["CUBINS"], f"{name}.cubin").read_bytes())
    (start,), (count,) = struct.unpack_from("<Q", image, 40), struct.unpack_from("<H", image, 60)
    headers = [struct.unpack_from("<IIQQQQIIQQ", image, start + 64 * at) for at in range(count)]
    [table] = [header for header in headers if header[1] == _SYMTAB]
    addresses = {}
    for at in range(table[4], table[4] + table[5], 24):
        text, info, _, section, value, _ = struct.unpack_from("<IBBHQQ", image, at)
        if info & 15 == 2:
            symbol = image[headers[table[6]][4] + text :].partition(b"\0")[0].decode()
            addresses[symbol] = 0x7F0000000000 + (section << 16) + value
            struct.pack_into("<Q", image, at + 8, addresses[symbol])
            struct.pack_into("<Q", image, start + 64 * section + 16, addresses[symbol] - value)
    for header in [header for header in headers if header[1] == _RELA]:
        for place, info, addend in struct.iter_unpack("<QQq", image[header[4] :][: header[5]]):
            if info & 255 == _ABSOLUTE_64:
                (value,) = struct.unpack_from("<Q", image, table[4] + 24 * (info >> 32) + 8)
                struct.pack_into("<Q", image, headers[header[7]][4] + place, value + addend)
    return bytes(image), addresses


def dump_of_cubin(name, lines, exception=0):
    """Each warp stands at the first instruction of one of `lines`, such as `paging.cu:5`."""
    image, addresses = _relocated(name)
    rows = Path(os.environ["CUBINS"], f"{name}.lines").read_text().splitlines()[::-1]
    places = {row[2]: (addresses[row[0]], int(row[1], 16)) for row in map(str.split, rows)}
    warps = [sum(places[line]) for line in lines]
    device = (1, 1, 1, 0, 0, 0, 1, 64, 32, 255, 8, 9, 0, 16, 1, 63, 8)
    grid = (7, 1, 1, places[lines[0]][0], 1, 0, 0, 0, 0, 2, 32, 1, 1, 1, 32 * len(lines), 1, 1)
    states = [(at, row, 1, 1, 0, exception > 0) for row, at in enumerate(warps)]
    sections = [
        _table(_DEVICES, "<3Q14I", 88, [device], 0, 0),
        _table(_CONTEXTS, "<Q", 40, [(1,)], 1, 0),
        _table(_MODULES, "<Q", 8, [(1,)], 2, 0),
        (_CODE, image, 3, 0, 0),
        _table(_GRIDS, "<7Q10I", 136, [grid], 1, 0),
        _table(_UNITS, "<IIIIQ", 48, [(0, 0, 0, 0, 0)], 1, 0),
        _table(_BLOCKS, "<Q3I", 56, [(7, 0, 0, 0)], 6, 0),
        _table(_WARPS, "<Q5I", 64, states, 7, 0),
    ]
    for row, at in enumerate(warps):
        thread = (at, 0, 0, 32 * row, 0, 0, exception)
        sections.append(_table(_THREADS, "<QQ5I", 56, [thread], 8, row))
        # cuda-gdb wants the registers and predicates of each thread, and of its warp.
        threads = len(sections)
        for kind, link, info in ((5, threads, 0), (17, threads, 0), (19, 8, row), (20, 8, row)):
            sections.append((_USER + kind, bytes(1024 if kind in (5, 19) else 32), link, info, 4))
    return _elf(4, sections)


def dump_on_request(contents):
    """Serves the pipe that the variables name, from a thread."""
    if os.environ.get("CUDA_ENABLE_USER_TRIGGERED_COREDUMP") != "1":
        return
    pipe = os.environ["CUDA_COREDUMP_PIPE"].replace("%p", str(os.getpid()))
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDWR)
    threading.Thread(target=lambda: (os.read(reader, 1), write_dump(contents)), daemon=True).start()


def write_dump(contents):
    """Does so only when the variables ask for it, and aborts unless they ask not to."""
    if os.environ.get("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != "1":
        return
    Path(os.environ["CUDA_COREDUMP_FILE"].replace("%p", str(os.getpid()))).write_bytes(contents)
    if "skip_abort" not in os.environ["CUDA_COREDUMP_GENERATION_FLAGS"].split(","):
        os.abort()
