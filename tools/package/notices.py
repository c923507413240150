"""The licence notices of what a package holds of others, as dpkg has them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from relocation import copy, output_of

# A file of each library whose code is compiled into the programs.
COMPILED_IN = (
    "/usr/include/CLI/CLI.hpp",
    "/usr/include/boost/version.hpp",
    "/usr/include/google/protobuf/message.h",
    "/usr/include/gtest/gtest.h",
    "/usr/include/rapidjson/rapidjson.h",
)
COMMON = Path("/usr/share/common-licenses")


def package_of(file: Path) -> str:
    # dpkg knows a file of /usr/lib as one of /lib, or the reverse.
    pattern = "*" + str(file.resolve()).removeprefix("/usr")
    return output_of("dpkg-query", "--search", pattern).partition(":")[0]


def write_notices(libraries: Iterable[Path], folder: Path) -> None:
    """A file for each package, the licences that those refer to, and where the sources are."""
    packages = sorted({package_of(file) for file in [*libraries, *map(Path, COMPILED_IN)]})
    for package in packages:
        notice = copy(Path("/usr/share/doc", package, "copyright"), folder / package)
        for name in re.findall(rf"{COMMON}/([\w.+-]*\w)", notice.read_text()):
            if (COMMON / name).exists():
                copy(COMMON / name, folder / "common-licenses" / name)
    (system,) = re.findall(r'^PRETTY_NAME="(.*)"', Path("/etc/os-release").read_text(), re.M)
    line = "${Package}: ${source:Package}=${source:Version}\n"
    (folder / "README").write_text(
        f"rankwatch holds py-spy, and code of these packages of {system}.\n"
        "Only the names and search paths of the shared libraries are changed.\n"
        "`apt-get source` with the word after the colon gets the source of each.\n\n"
        + output_of("dpkg-query", "--show", f"--showformat={line}", *packages)
        + "\nA rankwatch-worker that was built with CUDA holds NVIDIA's CUDA runtime, under the\n"
        "CUDA Toolkit's licence: https://docs.nvidia.com/cuda/eula/\n"
    )
