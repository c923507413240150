"""Runs clang-tidy on the units of build/ that hold the given files, or the headers' own sources.

A unit that passes leaves a stamp in the user's cache folder, named by a hash of every file that
the preprocessor reads for it, its flags and the settings. So no checkout has it checked again until
one of those changes.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

TIDY = "clang-tidy-22"
CLANG = "clang++-22"
SCAN = "clang-scan-deps-22"
ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rankwatch/tidy")


class Unit(NamedTuple):
    file: Path
    command: list[str]
    sources: list[Path]  # A layer's unit lies in build/, and includes them.


def units_holding(wanted: set[Path]) -> list[Unit]:
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        sources = [file]
        if file.is_relative_to(BUILD) and file.exists():
            sources = [Path(name) for name in re.findall(r'#include "(/.*)"', file.read_text())]
        if file.suffix != ".cu" and wanted.intersection(sources):
            units[file] = Unit(file, shlex.split(entry["command"]), sources)
    return sorted(units.values(), key=lambda unit: -len(unit.sources))


def settings_of(unit: Unit) -> Path:
    files = (folder / ".clang-tidy" for folder in unit.sources[0].parents)
    return next(file for file in files if file.exists())


def files_read(units: list[Unit]) -> dict[Path, list[str]]:
    """A unit that cannot be preprocessed is left out."""
    entries = [
        {"directory": str(BUILD), "file": str(unit.file), "arguments": unit.command}
        for unit in units
    ]
    scan = subprocess.run(
        [SCAN, "-format=experimental-full", "-compilation-database=/dev/stdin"],
        input=json.dumps(entries),
        capture_output=True,
        text=True,
        check=False,
    )
    return {
        Path(command["input-file"]): command["file-deps"]
        for unit in json.loads(scan.stdout)["translation-units"]
        for command in unit["commands"]
    }


def stamps_of(units: list[Unit]) -> dict[Path, Path]:
    @functools.cache
    def digest(file: str) -> str:
        text = file.encode() + Path(file).read_bytes()
        return hashlib.sha256(text.replace(bytes(ROOT), b"")).hexdigest()

    version = subprocess.check_output([TIDY, "--version"], text=True).partition("\n")[0]
    read = files_read(units)
    stamps = {}
    for unit in (unit for unit in units if unit.file in read):
        files = [__file__, str(ROOT / ".clang-tidy"), str(settings_of(unit)), *read[unit.file]]
        key = "\0".join([version, *unit.command, *map(digest, files)]).replace(str(ROOT), "")
        stamps[unit.file] = STAMPS / hashlib.sha256(key.encode()).hexdigest()
    return stamps


def flags_of(unit: Unit) -> list[str]:
    """Without those in which a unit may not differ from a precompiled header."""
    flags = unit.command[1 : unit.command.index("-o")]
    return [flag for flag in flags if not re.fullmatch(r"-O\d|-pthread", flag)]


def header_for(unit: Unit) -> str:
    """The one of tools/precompiled that has most of what the unit includes, if any."""
    layer = r"(runner(?!/(os|text)/|.*/mpi/)|tests/(fuzz|unit(?!/(os|text)/)))/"
    if not re.match(layer, str(unit.sources[0].relative_to(ROOT))):
        return ""
    return "tests" if "unit" in unit.sources[0].relative_to(ROOT).parts else "libraries"


def precompile(header: str, folder: str) -> list[str]:
    """Returns the flags with which to use it."""
    if not header:
        return []
    source, output = ROOT / f"tools/precompiled/{header}.h", f"{folder}/{header}.pch"
    flags = ["-std=c++20", "-DNDEBUG", "-w", f"-I{ROOT}", f"-isystem{BUILD}/generated"]
    if header == "tests":
        flags.append("-DGTEST_HAS_PTHREAD=1")  # As its CMake package says.
    subprocess.check_call(
        [CLANG, *flags, "-fpch-instantiate-templates", "-xc++-header", source, "-o", output]
    )
    return ["-include-pch", output]


def passes(unit: Unit, precompiled: list[str]) -> bool:
    command = [TIDY, "--quiet", f"--config-file={settings_of(unit)}", str(unit.file), "--"]
    command += [*flags_of(unit), *precompiled]
    run = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def those_that_pass(units: list[Unit]) -> list[Unit]:
    # With huge pages it is a fifth faster.
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = {header: precompile(header, folder) for header in set(map(header_for, units))}
        results = pool.map(lambda unit: passes(unit, headers[header_for(unit)]), units)
        return [unit for unit, clean in zip(units, results) if clean]


def main() -> int:
    units = units_holding({ROOT / re.sub(r"\.h$", ".cc", name) for name in sys.argv[1:]})
    before = stamps_of(units)
    stale = [unit for unit in units if unit.file not in before or not before[unit.file].exists()]
    print(f"clang-tidy: {len(stale)} of {len(units)} units have not passed before", flush=True)
    passed = those_that_pass(stale)
    STAMPS.mkdir(parents=True, exist_ok=True)
    # Not for one that was edited meanwhile.
    for stamp in set(stamps_of(passed).values()) & set(before.values()):
        stamp.touch()
    return 0 if len(passed) == len(stale) else 1


if __name__ == "__main__":
    sys.exit(main())
