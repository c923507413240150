"""`requires` has three answers, and a broken probe is never a skip."""

import json
from pathlib import Path

import pytest
from driver import PYTHON, Driver, Run
from hosts import Hosts
from launchers import mpirun, noting, places, pytest_entry, write_suite
from nodes import (
    B200,
    H100,
    LAYOUTS,
    built,
    describe_node,
    facts_of,
    gpu_lines,
    install_wheel,
    real_nccl,
    stand_in_nccl,
    toolkit_nccl,
)

GIN = {"capabilities": ["nccl_gin"]}
TESTS = {"test_it.py": "def test_plain(): pass\ndef test_special(): pass\n"}
PLAIN, SPECIAL = "test_it.py::test_plain", "test_it.py::test_special"


def special_requires(requires: object, **keys: object) -> dict[str, object]:
    return (
        pytest_entry("test_it.py", overrides=[{"match": "*special", "requires": requires}]) | keys
    )


def needing(requires: object, *command: str | Path, **keys: object) -> dict[str, object]:
    return {"command": [str(word) for word in command] or ["true"], "requires": requires} | keys


def message(run: Run, test: str) -> str:
    return next(result["message"] for result in run.report["tests"] if result["id"] == test)


def actions(rankwatch: Driver, suite: str) -> dict[str, str]:
    entries = json.loads(rankwatch("run", "--dry-run", "--json", suite).stdout)["entries"]
    return {entry["name"]: entry["action"] for entry in entries}


def test_wheel_brings_an_nccl_whose_probe_fails(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(B200), nccl=22907)
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "GPU-0f"  # No real GPU has this name.
    rankwatch.environment["PYTHONPATH"] = str(rankwatch.directory / "site")
    rankwatch.write(TESTS)
    suite = write_suite(rankwatch, comm=special_requires(GIN))
    assert rankwatch.run(suite).outcomes == {PLAIN: "passed", SPECIAL: "passed"}

    wheel = install_wheel(rankwatch.directory / "site", real_nccl())
    run = rankwatch.run(suite)
    assert (run.status, run.outcomes) == (1, {PLAIN: "passed", SPECIAL: "failed"})
    for words in (
        f"NCCL 2.30.7 ({wheel})",
        "returned error 1, unhandled cuda error",
        "Cuda failure",
    ):
        assert words in message(run, SPECIAL)
    assert facts_of(run.report["nodes"][-1])["nccl_gin"]["error_code"] == 1


def test_device_that_is_not_mapped(rankwatch: Driver) -> None:
    device = rankwatch.directory / "gdrdrv"
    rankwatch.write(TESTS)
    suite = write_suite(rankwatch, eplb=special_requires({"devices": [str(device)]}))
    run = rankwatch.run(suite)
    assert (run.status, run.outcomes) == (0, {PLAIN: "passed", SPECIAL: "skipped"})
    assert f"docker run -v {device}" in message(run, SPECIAL)

    run = rankwatch.run("--strict-requires", suite)
    assert (run.status, run.outcomes) == (1, {PLAIN: "passed", SPECIAL: "failed"})
    assert f"docker run -v {device}" in message(run, SPECIAL)

    device.symlink_to("/dev/zero")
    run = rankwatch.run("--strict-requires", suite)
    assert (run.status, run.outcomes) == (0, {PLAIN: "passed", SPECIAL: "passed"})


def test_hidden_need_for_a_gpu_shows_on_a_gpu_node(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(B200))
    rankwatch.write(
        {
            "test_config.py": """
import ctypes, os

def visible_gpus():
    nvml, count = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_uint()
    nvml.nvmlInit_v2()
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    return 0 if os.environ.get("CUDA_VISIBLE_DEVICES") == "" else count.value

def test_default_rank_mapping():
    assert 5 % visible_gpus() == 0
"""
        }
    )
    entry = pytest_entry("test_config.py", requires={"arch": "sm100"})
    assert list(rankwatch.run(write_suite(rankwatch, config=entry)).outcomes.values()) == ["passed"]
    run = rankwatch.run(write_suite(rankwatch, config=entry | {"gpus": "none"}))
    assert (run.status, list(run.outcomes.values())) == (1, ["failed"])
    assert "ZeroDivisionError" in run.report["tests"][0]["message"]


def test_three_answers(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(H100, H100))
    met = {"arch": ">=sm90", "nccl": ">=2.29", "cuda": ">=12.8,<14", "gpu_memory": "79G", "shm": 1}
    suite = write_suite(
        rankwatch,
        met=needing(met | {"capabilities": ["nccl_gin", "peer_access"]}, gpus=2),
        arch=needing({"arch": "sm100"}),
        old=needing(GIN, env={"LD_PRELOAD": str(toolkit_nccl())}),
        no_gin=needing(GIN, env={"STAND_IN_GIN": "0"}),
        error=needing(GIN, env={"STAND_IN_NCCL_FAULT": "query_fails"}),
        crash=needing(GIN, env={"STAND_IN_NCCL_FAULT": "query_crashes"}),
        beside_crash=needing({"nccl": "2.30"}, env={"STAND_IN_NCCL_FAULT": "query_crashes"}),
    )
    expected = dict.fromkeys(["met", "beside_crash"], ("run", "passed"))
    expected |= dict.fromkeys(["arch", "old", "no_gin"], ("skip", "skipped"))
    expected |= dict.fromkeys(["error", "crash"], ("fail", "failed"))
    run = rankwatch.run(suite)
    foreseen = actions(rankwatch, suite)
    assert {name: (foreseen[name], run.outcomes[name]) for name in foreseen} == expected
    assert (run.status, run.findings) == (1, [])
    assert "GPU 0 (NVIDIA H100) is sm90" in message(run, "arch")
    assert "error 5, invalid usage" in message(run, "error")


def test_nccl_that_counts_is_the_entrys_own(rankwatch: Driver) -> None:
    describe_node(rankwatch, nccl=22902)
    site = rankwatch.directory / "site"
    install_wheel(site, stand_in_nccl(22907))
    rankwatch.write({"tool": f"#!{PYTHON}\n", "start.sh": "#!/bin/sh\n"})
    for script in ("tool", "start.sh"):
        (rankwatch.directory / script).chmod(0o755)
    wheel = {"PYTHONPATH": "site"}
    other = f"LD_LIBRARY_PATH={stand_in_nccl(23207).parent}"
    linked = built(LAYOUTS / "links_nccl")
    cases = {
        "loader": ("2.29.2", ["true"], {"env": wheel}),
        "python": ("2.29.7", [PYTHON, "-c", "pass"], {"env": wheel}),
        "isolated": ("2.29.2", [PYTHON, "-I", "-c", "pass"], {"env": wheel}),
        "script": ("2.29.7", ["timeout", "9", "./tool"], {"env": wheel}),
        "shell": ("2.29.7", ["./start.sh"], {"env": wheel}),
        "wrapped": ("2.32.7", ["nice", "env", "-u", "X", other, "true"], {}),
        "linked": ("2.31.2", ["nice", linked], {"drop_env": "LD_*"}),
    }
    entries = {
        name: needing({"nccl": version}, *command, **keys)
        for name, (version, command, keys) in cases.items()
    }
    assert actions(rankwatch, write_suite(rankwatch, **entries)) == dict.fromkeys(cases, "run")


@pytest.mark.parametrize("fault", ["fail nvmlInit_v2 18", "crash nvmlInit_v2"])
def test_broken_nvml_fails_only_what_needs_a_gpu(rankwatch: Driver, fault: str) -> None:
    describe_node(rankwatch, *gpu_lines(B200), fault)
    run = rankwatch.run("--", "true")
    assert (run.status, run.findings) == (0, [])
    (node,) = run.report["nodes"]
    facts = facts_of(node)
    assert (facts["gpu"]["presence"], facts["shm"]["presence"]) == ("undetermined", "present")
    assert "nccl" not in facts

    run = rankwatch.run(write_suite(rankwatch, one={"command": "true", "gpus": 1}))
    assert (run.status, run.outcomes) == (1, {"one": "failed"})
    assert "nvmlInit_v2" in message(run, "one")


def test_entries_go_to_the_nodes_that_meet_them(rankwatch: Driver, hosts: Hosts) -> None:
    describe_node(rankwatch)
    node, device = hosts.local / "requires-node", hosts.local / "requires-device"
    for host, kind in [("h1", H100), ("h2", B200), ("h3", B200)]:
        hosts.path_on(host, node).write_text(f"gpu GPU-{host} {kind}\n")
    hosts.path_on("h3", device).touch()
    blackwell = {"arch": "sm100"}
    mapped = [{"match": "*", "requires": {"devices": [str(device)]}}]
    suite = write_suite(
        rankwatch,
        pair=noting("pair", requires=blackwell, ranks=2, gpus=1),
        hopper=noting("hopper", requires={"arch": "sm90"}, ranks=2),
        mapped=noting("mapped", overrides=mapped),
        three=noting("three", requires=blackwell, ranks=3, gpus=1),
    )
    run = rankwatch.run(suite, under=mpirun(rankwatch, hosts, "-x", f"NVML_STAND_IN_NODE={node}"))
    found = {name: [place["host"] for place in places(rankwatch, name)] for name in run.outcomes}
    found["pair"].sort()
    assert found == {"pair": ["h2", "h3"], "hopper": ["h1", "h1"], "mapped": ["h3"], "three": []}
    assert (run.status, run.outcomes["three"]) == (0, "skipped")
    assert message(run, "three").startswith("on h1: requires arch sm100, but GPU 0")
