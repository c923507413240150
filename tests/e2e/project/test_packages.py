"""The wheel and the tarball of `./dev package`, and `cmake --install`, as strangers use them."""

import re
import tarfile
import zipfile

import pytest
from driver import PYTHON, REPOSITORY
from installations import VERSION, assert_works, run_with, succeed, without_the_build

pytestmark = pytest.mark.xdist_group("packages")

USERS_PROJECT = {
    "CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.20)
        project(user C)
        find_package(rankwatch {VERSION} REQUIRED)
        add_executable(user user.c)
        target_link_libraries(user rankwatch::recorder rankwatch::gtest_listener)""",
    "user.c": """
        #include <rankwatch/recorder.h>
        #if __has_include(<rankwatch/gtest_listener.h>)
        int main(void) { return rankwatch_recording() ? 7 : 0; }
        #endif""",
}


@pytest.fixture(scope="module")
def dist():
    succeed(REPOSITORY / "dev", "package")
    return REPOSITORY / "build/dist"


@pytest.fixture(scope="module")
def wheel(dist, tmp_path_factory):
    """A venv with the wheel in it, which was installed with no index."""
    venv = tmp_path_factory.mktemp("wheel") / "mon été"
    succeed(PYTHON, "-m", "venv", "--without-pip", venv)
    pip = (REPOSITORY / ".venv/bin/python", "-m", "pip", "--python", venv / "bin/python")
    succeed(*pip, "install", "--no-index", *dist.glob("*.whl"))
    return venv


@pytest.fixture(scope="module")
def tarball(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball") / "déjà vu"
    (file,) = dist.glob("*.tar.gz")
    with tarfile.open(file) as packed:
        packed.extractall(folder)
    return folder / f"rankwatch-{VERSION}"


@pytest.fixture(scope="module")
def cmake_install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cmake")
    succeed("cmake", "--install", REPOSITORY / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.mark.usefixtures("mount_namespace")
@pytest.mark.parametrize("kind", ["wheel", "tarball"])
def test_a_package_needs_nothing_of_the_build(rankwatch, request, kind):
    assert_works(rankwatch, request.getfixturevalue(kind), without_the_build())


def test_cmake_installs_everything(rankwatch, cmake_install):
    assert_works(rankwatch, cmake_install, [])


@pytest.mark.parametrize("kind", ["wheel", "tarball", "cmake_install"])
def test_find_package_gives_the_recorder(rankwatch, request, kind):
    prefix = request.getfixturevalue(kind)
    rankwatch.write(USERS_PROJECT)
    for step in (["-B", "user", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"], ["--build", "user"]):
        assert rankwatch.bare("cmake", *step).status == 0
    assert rankwatch.bare("user/user").status == 0
    assert run_with(rankwatch, [prefix / "bin/rankwatch"], "exec", "--", "user/user").status == 7


def test_the_wheel_gives_python_the_recorder(wheel):
    ask = "import rankwatch_recorder as recorder; print(recorder.recording())"
    assert succeed(wheel / "bin/python", "-c", ask, cwd="/") == "False\n"


def test_a_package_uses_the_machines_mpi(rankwatch, tarball):
    program = ["mpirun", "-n", "2", tarball / "bin/rankwatch"]
    worker = (tarball / "bin/rankwatch-worker", "--gtest_filter=Collective.AllReduce/Mpi")
    run = run_with(rankwatch, program, "run", "--ranks", "2", "--wireup", "mpi", "--", *worker)
    assert (run.status, run.outcomes) == (0, {"Collective.AllReduce/Mpi": "passed"})


def test_only_the_c_and_cxx_runtimes_are_the_machines(rankwatch, tarball):
    files = [*tarball.glob("bin/*"), *tarball.glob("lib/rankwatch/librankwatch*")]
    assert len(files) == 4
    loaded = dict(re.findall(r"(lib\S+) => (.*) \(0x", rankwatch.bare("ldd", *files).stdout))
    outside = {name for name, path in loaded.items() if not path.startswith(str(tarball))}
    assert outside == {"libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"}
    # Were one under its own name, MPI would get it in place of the machine's.
    assert all("-rankwatch.so" in name for name in loaded.keys() - outside)


def test_the_tag_covers_every_symbol(dist, tarball):
    (file,) = dist.glob("*.whl")
    (minor,) = re.findall(rf"^rankwatch-{VERSION}-py3-none-manylinux_2_(\d+)_", file.name)
    binaries = [*tarball.glob("bin/*"), *tarball.glob("lib/rankwatch/*.so*")]
    asked = re.findall(r"GLIBC_2\.(\d+)", succeed("objdump", "-p", *binaries))
    assert max(map(int, asked)) <= int(minor)
    with zipfile.ZipFile(file) as packed:
        assert (
            f"manylinux_2_{minor}" in packed.read(f"rankwatch-{VERSION}.dist-info/WHEEL").decode()
        )


@pytest.mark.parametrize("kind", ["wheel", "tarball"])
def test_each_carried_library_has_its_notice(request, kind):
    prefix = request.getfixturevalue(kind)
    notices = prefix / "share/rankwatch/licenses"
    libraries = [file.name.split("-rankwatch")[0] for file in prefix.glob("lib/*/*-rankwatch.so*")]
    assert "libdw" in libraries
    for name in [*libraries, "py-spy", "libprotobuf", "libboost"]:
        files = notices.glob("zlib*" if name == "libz" else f"{name}*")
        assert any("copyright" in file.read_text().lower() for file in files), name
    assert "LESSER GENERAL PUBLIC" in (notices / "common-licenses/LGPL-3").read_text()
