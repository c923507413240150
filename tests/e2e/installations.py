"""What tests of an installed rankwatch share: a machine that lacks things, and the checks."""

import json
import re
import subprocess
import sysconfig
from pathlib import Path

from driver import LIMIT_S, PYTEST, REPOSITORY, Driver, Run, Word, has_frame

LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "")
VERSION = re.findall(r"VERSION (\S+) LANGUAGES", (REPOSITORY / "CMakeLists.txt").read_text())[0]

_WITHOUT = """
layer=$(mktemp -d -p .)
mount -t tmpfs tmpfs "$layer"
mkdir "$layer/upper" "$layer/work"
mount -t overlay overlay -o "lowerdir=$0,upperdir=$layer/upper,workdir=$layer/work" "$0"
(cd "$0" && rm -f $1)
for folder in $2; do mount -t tmpfs tmpfs "$folder"; done
shift 2
exec unshare --map-user=1000 --map-group=1000 "$@"
"""

_CRASHING_TESTS = """
import ctypes, os, rankwatch_recorder

def test_is_left_alone():
    assert "LD_LIBRARY_PATH" not in os.environ and "LD_PRELOAD" not in os.environ
    assert rankwatch_recorder.recording()
    recorder = open(os.environ["NCCL_CONF_FILE"]).read().partition("PROFILER_PLUGIN=")[2].strip()
    mapped = {line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")}
    assert {file for file in mapped if "/lib/rankwatch/" in file} == {recorder}
    assert not [file for file in mapped if "libstdc++" in file]

def test_dies():
    ctypes.string_at(0)

def test_goes_on():
    pass
"""


def without(*libraries: str, folders: tuple[Path, ...] = ()) -> list[Word]:
    """The words that run a command as a user who is not root, and who lacks these.

    `libraries` are patterns of names in the system's folder. Needs the fixture `mount_namespace`.
    """
    hidden = [" ".join(libraries), " ".join(str(folder) for folder in folders if folder.exists())]
    return ["unshare", "--map-root-user", "--mount", "sh", "-ec", _WITHOUT, LIBRARIES, *hidden]


def without_the_build() -> list[Word]:
    """The same for a machine with no checkout, no MPI, no CUDA, and none of the libraries."""
    names = ("dw", "elf", "fmt", "mpi", "nccl", "protobuf", "pugixml", "re2", "seccomp", "spdlog")
    patterns = [f"lib{name}[.-]*" for name in (*names, "yaml-cpp")]
    return without(*patterns, folders=(REPOSITORY, LIBRARIES / "openmpi", Path("/usr/local")))


def succeed(*command: Word, **options) -> str:
    """Runs a step of an installation, and returns its output."""
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=10 * LIMIT_S, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_with(rankwatch: Driver, program: list[Word], name: str, *arguments: Word) -> Run:
    """`PROGRAM… run|exec --out NEW_FOLDER ARGUMENTS…`."""
    folder = rankwatch.directory / f"run-{len(list(rankwatch.directory.glob('run-*')))}"
    return rankwatch.start_bare(*program, name, "--out", folder, *arguments, folder=folder).finish()


def assert_works(rankwatch: Driver, prefix: Path, under: list[Word]) -> None:
    """Tries the rankwatch of `prefix` through a link, with none of the prefix on PATH."""
    link = rankwatch.directory / "linked"
    link.symlink_to(prefix / "bin/rankwatch")
    assert link.read_bytes()[:4] == b"\x7fELF"
    rankwatch.environment["PATH"] = "/usr/bin:/bin"
    rankwatch.environment.pop("LD_LIBRARY_PATH", None)
    rankwatch.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    program = [*under, link]
    assert rankwatch.bare(*program, "--version").stdout == f"rankwatch {VERSION}\n"

    rankwatch.write({"test_crash.py": _CRASHING_TESTS})
    run = run_with(rankwatch, program, "run", "--", *PYTEST, "test_crash.py")
    assert list(run.outcomes.values()) == ["passed", "crashed", "passed"]
    assert has_frame(run.finding["python_stack"], "test_dies")
    assert has_frame(run.finding["native_stack"], "ffi_call")

    run = run_with(rankwatch, program, "exec", "--", "sh", "-c", "kill -SEGV $$")
    assert (run.status, run.causes) == (139, ["killed"])

    doctor = rankwatch.bare(*program, "doctor", "--json")
    assert doctor.status == 0
    (node,) = json.loads(doctor.stdout)["nodes"]
    assert "undetermined" not in {fact["presence"] for fact in node["facts"]}

    suite = prefix / "share/rankwatch/builtin.yaml"
    run = run_with(rankwatch, program, "run", suite, "--entry", "host", "--filter", "*Ulysses*")
    assert (run.status, set(run.outcomes.values())) == (0, {"passed"})
