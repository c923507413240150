"""Each folder of runner/ and worker/ includes only what its CMakeLists.txt says that it uses,
and each folder inside a layer only what the tree in the architecture page allows it.
"""

import graphlib
import re
import subprocess
from collections import Counter
from pathlib import PurePath

import pytest
from driver import REPOSITORY
from manual import DOCS, code_blocks

# Headers that come with a target whose name is not rankwatch_<their folder>.
TARGETS = {
    "worker/recorder/ring.h": "rankwatch_ring|rankwatch_recorder",
    "worker/mpi/library.h": "rankwatch_mpi_library",
    "rankwatch/recorder.h": "rankwatch(_|::)recorder",
    "rankwatch/gtest_listener.h": "rankwatch::gtest_listener",
    "google/protobuf/": "rankwatch_proto",
}
LIBRARIES = {
    "CLI/": "cli11",
    "boost/": "boost",
    "elfutils/": "libdw",
    "fmt/": "fmt",
    "gelf.h": "libdw",
    "pugixml": "pugixml",
    "rapidjson/": "rapidjson",
    "re2/": "re2",
    "seccomp.h": "seccomp",
    "spdlog/": "spdlog",
    "yaml-cpp/": "yaml-cpp",
}

WITHOUT_IO = {
    "text",
    "framework",
    "stack",
    "waiver",
    "requirements",
    "schedule",
    "verdict",
    "report",
}
IO = re.compile(
    r"#include <(fstream|iostream|cstdio|thread|random|unistd\.h|fcntl\.h|sys/.*)>"
    r"|\b(getenv|current_path|fmt::print|\w+_clock::now|directory_iterator)\("
)


def folders(root, top):
    return sorted(file.parent for file in root.glob(f"{top}/*/CMakeLists.txt"))


def sources(folder):
    return sorted(file for file in folder.rglob("*") if file.suffix in (".h", ".cc", ".cu"))


def includes(file):
    return re.findall(r'^#include ["<](.+?)[">]', file.read_text(), re.MULTILINE)


def uses(folder):
    """The targets that a folder links by name; not those that come along with them."""
    text = re.sub(r"#.*", "", (folder / "CMakeLists.txt").read_text())
    calls = re.findall(r"(?:rankwatch_layer|target_link_libraries)\(\S+([^)]*)\)", text)
    return set(re.findall(r"[\w-]+(?:::[\w-]+)?", " ".join(calls)))


def layers_used(folder):
    named = {use.removeprefix("rankwatch_") for use in uses(folder)}
    return named & {other.name for other in folders(folder.parents[1], "runner")}


def may_include(folder, header):
    top, name = folder.parts[-2:]
    if header.startswith(f"{top}/{name}/") or (folder / "include" / header).exists():
        return True
    for start, target in TARGETS.items():
        if header.startswith(start):
            return any(re.fullmatch(target, use) for use in uses(folder))
    if ours := re.match(r"(proto|tests)/|(runner|worker)/(\w+)/", header):
        within_its_side = ours[2] in (None, top)
        return within_its_side and f"rankwatch_{ours[1] or ours[3]}" in uses(folder)
    needed = [name for start, name in LIBRARIES.items() if header.startswith(start)]
    return not header.startswith("..") and all(
        any(name in use.lower() for use in uses(folder)) for name in needed
    )


def trespasses(root):
    return [
        f"{file.relative_to(root)}: {header}"
        for folder in folders(root, "runner") + folders(root, "worker")
        for file in sources(folder)
        for header in includes(file)
        if not may_include(folder, header)
    ]


def tree_of(text):
    """From an indented tree: for each folder inside a layer, all whose files it may include."""
    named, path = {}, []
    for indent, name, rest in re.findall(r"^( *)(\w+)/(.*)", text, re.MULTILINE):
        path[len(indent) // 2 :] = [name]
        named[PurePath(*path)] = " ".join(re.findall(r"\[(.*?)\]", rest)).split()

    def find(folder, name):
        layer = PurePath(folder.parts[0])
        [found] = (
            [layer]
            if name == ".."
            else [other for other in named if other.name == name and layer in other.parents]
        )
        return found

    def reach(folder):
        if len(folder.parts) == 1:
            return {folder}
        return {folder}.union(*(reach(find(folder, name)) for name in named[folder]))

    allowed = {folder: reach(folder) for folder in named}
    for layer in [folder for folder in named if len(folder.parts) == 1]:
        inside = [folder for folder in named if layer in folder.parents]
        allowed[layer] |= {folder for folder in inside if layer not in allowed[folder]}
    return allowed


def trespasses_inside_layers(runner, allowed):
    return [
        f"{file.relative_to(runner)}: {header}"
        for file in sources(runner)
        for own in [PurePath(file.parent.relative_to(runner))]
        for header in includes(file)
        if header.startswith(f"runner/{own.parts[0]}/")
        and PurePath(header).parent.relative_to("runner") not in allowed[own]
    ]


def test_the_architecture_has_each_folder_and_no_include_goes_against_it():
    runner = REPOSITORY / "runner"
    [tree] = code_blocks(DOCS / "dev/architecture.md", "text")
    allowed = tree_of(tree)
    assert set(allowed) == {file.parent.relative_to(runner) for file in runner.rglob("*.*")}
    assert trespasses_inside_layers(runner, allowed) == []


def test_a_trespass_inside_a_layer_is_seen(tmp_path):
    allowed = tree_of("a/\n  low/\n  middle/ [low]\n    deep/ [middle]\n  user/ [..]\n")
    cases = {
        "a": (["middle/deep", "low"], ["user"]),
        "a/middle": (["low"], ["middle/deep", "."]),
        "a/middle/deep": (["middle", "low"], ["user"]),
        "a/user": (["."], ["low"]),
    }
    for folder, (good, bad) in cases.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.h").write_text(
            "".join(f'#include "{PurePath("runner/a", name, "x.h")}"\n' for name in good + bad)
        )
    assert set(trespasses_inside_layers(tmp_path, allowed)) == {
        f"{folder}/x.h: {PurePath('runner/a', name, 'x.h')}"
        for folder, (_, bad) in cases.items()
        for name in bad
    }


def test_no_folder_has_more_than_thirty_files():
    listing = ["git", "ls-files", "-zco", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=REPOSITORY, text=True).split("\0")
    counts = Counter(PurePath(name).parent for name in names if (REPOSITORY / name).is_file())
    assert {folder: count for folder, count in counts.items() if count > 30} == {}


def test_only_the_frameworks_own_places_ask_which_one_it_is():
    runner = REPOSITORY / "runner"
    asks = re.compile(r"framework\(\) [!=]=|pb::Framework::(?!command|Value)")
    askers = {
        str(file.relative_to(runner)) for file in sources(runner) if asks.search(file.read_text())
    }
    own = ("framework/", "plan/", "witness/sessions/", "journal/salvage.cc")
    assert askers
    assert [name for name in askers if not name.startswith(own)] == []


@pytest.mark.parametrize(
    "name", ["gang", "stop_reason", "stuck_check", "wireup", "job", "test_ledger", "launch_policy"]
)
def test_no_clock_or_log_in(name):
    for suffix in ("h", "cc"):
        text = (REPOSITORY / f"runner/cluster/jobs/{name}.{suffix}").read_text()
        assert not IO.search(text)
        assert not re.search(r"Now\(|spdlog|runner/os/(?!clock\.h)", text)


def test_no_include_reaches_further_than_its_folder_may():
    assert len(folders(REPOSITORY, "runner")) > 10
    assert trespasses(REPOSITORY) == []


def test_each_kind_of_trespass_is_seen(tmp_path):
    allowed = ["runner/top/own.h", "runner/middle/a.h", "fmt/format.h", "vector"]
    refused = ["runner/low/a.h", "../low/a.h", "proto/plan.pb.h", "re2/re2.h", "worker/middle/a.h"]
    files = {
        "runner/top/CMakeLists.txt": "rankwatch_layer(top USES rankwatch_middle # rankwatch_low\n"
        "fmt::fmt)",
        "runner/top/part/a.cc": "".join(f'#include "{header}"\n' for header in allowed + refused),
        "runner/middle/CMakeLists.txt": "rankwatch_layer(middle USES rankwatch_low)",
        "worker/tool/CMakeLists.txt": "target_link_libraries(tool PRIVATE rankwatch_low)",
        "worker/tool/a.h": '#include "runner/low/a.h"\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert trespasses(tmp_path) == [
        *(f"runner/top/part/a.cc: {header}" for header in refused),
        "worker/tool/a.h: runner/low/a.h",
    ]


def test_layers_use_all_that_they_name_and_form_no_cycle():
    graph = {folder.name: layers_used(folder) for folder in folders(REPOSITORY, "runner")}
    graphlib.TopologicalSorter(graph).prepare()
    for name, named in graph.items():
        headers = [one for file in sources(REPOSITORY / "runner" / name) for one in includes(file)]
        included = {header.split("/")[1] for header in headers if header.startswith("runner/")}
        assert named <= included, f"{name} names a layer that it does not use"


@pytest.mark.parametrize("layer", sorted(WITHOUT_IO))
def test_no_file_clock_or_environment_in(layer):
    folder = REPOSITORY / "runner" / layer
    assert layers_used(folder) <= WITHOUT_IO
    found = {file.name: IO.search(file.read_text()) for file in sources(folder)}
    assert {name: match[0] for name, match in found.items() if match} == {}


def test_the_program_itself_needs_no_mpi_cuda_or_nccl():
    foreign = re.compile(r"(mpi|worker/mpi/\w+|cuda\w*|nccl|nvml)\.h")
    folders_with_one = {
        str(file.parent.relative_to(REPOSITORY))
        for file in sources(REPOSITORY / "runner")
        if any(foreign.fullmatch(header) for header in includes(file))
    }
    assert folders_with_one == {"runner/cluster/link/mpi"}
