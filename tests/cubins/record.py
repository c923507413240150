"""Compiles kernels for sm_90 and sm_100, and writes what nvdisasm says of each instruction.

Usage: record.py FOLDER [FILE.cu...]. It needs nvcc and nvdisasm on PATH, and Triton. Each line of
NAME.lines has a function, an offset, and its line and those of its callers as FILE:LINE.
"""

import re
import subprocess
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def load_page(pages, page, size: tl.constexpr):
    return tl.load(pages + page * size + tl.arange(0, size))


@triton.jit
def copy_page(pages, table, out, size: tl.constexpr):
    values = load_page(pages, tl.load(table + tl.program_id(0)), size)
    tl.store(out + tl.arange(0, size), values / tl.sum(values))


def write_lines(cubin: Path) -> None:
    listing = subprocess.check_output(["nvdisasm", "-c", "-gi", cubin], text=True)
    rows, function, places, is_new = [], "", [], True
    for line in listing.splitlines():
        if section := re.match(r"\s*\.section\s+\.text\.([^,]+)", line):
            function, places = section[1], []
        elif place := re.search(r'//## File "([^"]+)", line (\d+)', line):
            places = [*([] if is_new else places), f"{Path(place[1]).name}:{place[2]}"]
            is_new = False
        elif instruction := re.match(r"\s+/\*([\da-f]{4,})\*/", line):
            rows.append(" ".join([function, instruction[1], *places]))
            is_new = True
    cubin.with_suffix(".lines").write_text("\n".join(rows) + "\n")


def record(folder: Path, sources: list[Path]) -> None:
    types = {"pages": "*fp32", "table": "*i32", "out": "*fp32", "size": "constexpr"}
    for version in (90, 100):
        source = ASTSource(copy_page, types, {"size": 128})
        kernel = triton.compile(source, target=GPUTarget("cuda", version, 32))
        (folder / f"triton_sm_{version}.cubin").write_bytes(kernel.asm["cubin"])
        for file in sources:
            cubin = folder / f"{file.stem}_sm_{version}.cubin"
            options = ["-std=c++20", "-lineinfo", "-cubin", f"-arch=sm_{version}"]
            subprocess.check_call(["nvcc", *options, file, "-o", cubin])
    for cubin in folder.glob("*.cubin"):
        write_lines(cubin)


if __name__ == "__main__":
    record(Path(sys.argv[1]), [Path(word) for word in sys.argv[2:]])
