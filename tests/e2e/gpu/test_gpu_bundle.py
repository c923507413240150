"""The bundle for a GPU machine, tried here for all but the GPU."""

import os
import re
import runpy
import subprocess
import tarfile
from pathlib import Path

import pytest
from driver import LIMIT_S, PYTHON, REPOSITORY

MAKE_BUNDLE = REPOSITORY / "tests/gpu/make-bundle"

# Runs its arguments with no network, and without this checkout, Open MPI, CUDA or pytest.
BARE_MACHINE = """
ip link set lo up
for folder in "$0" /usr/lib/*/openmpi /usr/lib/*/pmix2 /usr/share/openmpi /etc/openmpi \
    /usr/local /usr/lib/python3/dist-packages; do
  if [ -d "$folder" ]; then mount -t tmpfs tmpfs "$folder"; fi
done
for file in /usr/bin/orterun /usr/bin/orted /usr/bin/ssh; do
  if [ -f "$file" ]; then mount --bind /dev/null "$file"; fi
done
exec env -i PATH=/usr/bin CUDA_VISIBLE_DEVICES= "$@"
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    file = tmp_path_factory.mktemp("bundle") / "bundle.tar.gz"
    subprocess.run([MAKE_BUNDLE, file], check=True, timeout=5 * LIMIT_S)
    return file


@pytest.fixture
def bundle(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path / "a folder")
    return tmp_path / "a folder/rankwatch-gpu-check"


def rows_of(run):
    rows = re.findall(r"^(passed|failed|not checked) +(.+?)(?:  +(.*))?$", run.stdout, re.MULTILINE)
    return {title: (result, why) for result, title, why in rows}


@pytest.mark.usefixtures("mount_namespace")
def test_all_but_the_gpu_works_on_a_bare_machine(rankwatch, bundle):
    namespaces = ("unshare", "--map-root-user", "--mount", "--net")
    check = (PYTHON, bundle / "check", "--own-glibc")
    run = rankwatch.bare(*namespaces, "sh", "-ec", BARE_MACHINE, REPOSITORY, *check)

    assert run.status == 1
    assert run.stdout.endswith("RED: there is no GPU\n")
    rows = rows_of(run)
    assert rows["Two ranks get an MPI world [alone]"] == ("passed", "")
    assert rows["Two ranks get an MPI world [under mpirun]"] == ("passed", "")
    assert rows["A crash in pytest is explained, with both stacks"] == ("passed", "")
    result, why = rows["Sampling kernels on CUDA"]
    assert result == "not checked"
    assert why.startswith("no GPU: ")

    for program in (bundle / "build/bin").iterdir():
        loaded = re.findall(r"=> (/.*) \(0x", rankwatch.bare("ldd", program).stdout)
        assert len(loaded) > 3
        outside = [path for path in loaded if not Path(path).is_relative_to(bundle)]
        assert [path for path in outside if "/ld-linux" not in path] == []


def test_a_failure_and_a_test_file_that_cannot_load_are_red_rows(rankwatch, bundle):
    (bundle / "tests/gpu/test_planted.py").write_text(
        "import pytest\n"
        "pytestmark = pytest.mark.without_gpu\n"
        "def test_fails():\n  'A path that fails'\n  pytest.fail('the reason')\n"
        "def test_skips():\n  'A path that needs more'\n  pytest.skip('only one GPU')\n"
    )
    (bundle / "tests/gpu/test_unloadable.py").write_text("import absent_module\n")
    run = rankwatch.bare(bundle / "check", "-k", "planted")

    assert run.status == 1
    assert rows_of(run) == {
        "test_unloadable.py": ("failed", "ModuleNotFoundError: No module named 'absent_module'"),
        "A path that fails": ("failed", "Failed: the reason"),
        "A path that needs more": ("not checked", "only one GPU"),
    }
    assert run.stdout.endswith("a path failed\n")


def test_a_bundle_past_the_limit_is_refused(archive, tmp_path):
    assert archive.stat().st_size < 60e6
    (tmp_path / "noise").write_bytes(os.urandom(1_000_000))
    pack = runpy.run_path(str(MAKE_BUNDLE))["pack"]
    with pytest.raises(SystemExit, match="has 1.0 MB, and must be under 1 MB"):
        pack(tmp_path / "noise", tmp_path / "large.tar.gz", limit_mb=1)
    assert not (tmp_path / "large.tar.gz").exists()


def test_a_cuda_case_that_is_skipped_beside_a_gpu_is_red(rankwatch, bundle):
    with (bundle / "tests/gpu/machine.py").open("a") as machine:
        machine.write("def visible_gpus():\n  return [Gpu('Made-up H100', 'GPU-0', 'sm90', 1)]\n")
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = ""
    run = rankwatch.bare(bundle / "check", "-k", "test_beam_search")

    result, why = rows_of(run)["Beam search over a paged KV cache on CUDA"]
    assert result == "failed"
    assert "was skipped, and should have run" in why
    assert run.status == 1

    assert rankwatch.bare(bundle / "check", "-k", "test_pytest_is_watched").status == 0
