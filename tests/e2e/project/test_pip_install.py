"""`pip install` of the sources. It asks the package index for the build's tools."""

import re
import shutil

import pytest
from driver import PYTHON, REPOSITORY
from installations import assert_works, succeed, without_the_build

pytestmark = pytest.mark.xdist_group("packages")


@pytest.fixture
def checkout(tmp_path):
    """A copy of the files that git does not ignore."""
    listing = succeed("git", "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY)
    for name in listing.split("\0"):
        if (REPOSITORY / name).is_file():
            (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


@pytest.mark.usefixtures("mount_namespace")
def test_an_install_outlives_the_checkout_and_the_libraries(rankwatch, checkout, tmp_path):
    # With the flags and the folders of build/, ccache has most of the objects already.
    launcher = checkout / "tools/ccache.sh"
    definitions = [f"CMAKE_{name}_COMPILER_LAUNCHER={launcher}" for name in ("C", "CXX", "CUDA")]
    definitions.append("CMAKE_COMPILE_WARNING_AS_ERROR=ON")
    settings = ["build-dir=build", *(f"cmake.define.{definition}" for definition in definitions)]
    venv = tmp_path / "venv"
    succeed(PYTHON, "-m", "venv", venv)
    options = [f"--config-settings={setting}" for setting in settings]
    succeed(venv / "bin/pip", "install", ".", *options, cwd=checkout)
    shutil.rmtree(checkout)
    assert_works(rankwatch, venv, without_the_build())


def configure(rankwatch, *options):
    """What the first step of `pip install` says, on one line."""
    run = rankwatch.bare("cmake", "-S", REPOSITORY, "-B", "build", "-GNinja", *options)
    assert run.status != 0
    assert run.output.count("CMake Error") == 1
    message = " ".join(run.stderr.split())
    assert "install the wheel" in message
    manual = " ".join(
        (REPOSITORY / "docs/getting-started.md").read_text().replace("\\\n", "").split()
    )
    assert re.findall("micromamba create.*?micromamba activate", message)[0] in manual
    return message


def test_one_message_names_all_that_is_missing(rankwatch):
    # As on a machine that has a compiler and nothing else.
    (rankwatch.directory / "empty").mkdir()
    rankwatch.environment["PKG_CONFIG_LIBDIR"] = "empty"
    modes = [
        f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PACKAGE", "LIBRARY", "INCLUDE")
    ]
    message = configure(rankwatch, f"-DCMAKE_FIND_ROOT_PATH={rankwatch.directory}/empty", *modes)
    for name in ("Boost 1.81", "CLI11", "GoogleMock", "protobuf", "libdw", "libseccomp", "RE2"):
        assert name in message.partition("Without root")[0]
    assert "libspdlog-dev libyaml-cpp-dev" in message


def test_only_what_is_missing_is_named(rankwatch):
    message = configure(rankwatch, "-DProtobuf_PROTOC_EXECUTABLE=OFF")
    assert "for lack of: protoc Without root" in message
    assert "apt-get install protobuf-compiler See" in message


def test_a_missing_compiler_is_named(rankwatch):
    rankwatch.environment["CXX"] = "/no/such/compiler"
    assert "C++ compiler" in configure(rankwatch)
