"""`rankwatch doctor`, with the real NCCL where it can answer without a GPU."""

import json
import subprocess

import pytest
from driver import BINARY, PYTHON, Driver
from hosts import Hosts
from launchers import mpirun, srun
from nodes import (
    B200,
    H100,
    broken,
    describe_node,
    doctor,
    facts_of,
    gpu_lines,
    install_wheel,
    real_nccl,
    stand_in_nccl,
    toolkit_nccl,
)
from slurm import Slurm

FACTS = ["gpu", "driver", "cuda", "nccl", "nccl_gin", "peer_access", "/dev/gdrdrv", "imex"]
FACTS += ["infiniband", "shm", "memory_limit", "witness"]


def test_lacks_come_with_remedies_and_status_0(rankwatch: Driver) -> None:
    describe_node(rankwatch)
    run, facts = doctor(rankwatch, "--nccl", toolkit_nccl())
    assert (run.status, list(facts)) == (0, FACTS)
    absent = {name for name, fact in facts.items() if fact["presence"] == "absent"}
    assert {"gpu", "driver", "cuda", "nccl_gin", "peer_access"} <= absent
    assert all(facts[name]["detail"] and facts[name]["remedy"] for name in absent)
    assert "too old" in facts["nccl_gin"]["detail"]
    assert facts["witness"]["value"] == "trace"


def test_gpu_node(rankwatch: Driver) -> None:
    describe_node(rankwatch, "driver 575.57.08 12090", *gpu_lines(B200, B200, H100), "peer 1 2 3")
    run, facts = doctor(rankwatch)
    assert run.status == 0
    assert [gpu["arch"] for gpu in json.loads(run.stdout)["nodes"][0]["gpus"]] == [
        "sm100",
        "sm100",
        "sm90",
    ]
    values = [facts[name]["value"] for name in ("driver", "cuda", "nccl", "nccl_gin")]
    assert values == ["575.57.08", "12.9", "2.30.7", "GDAKI"]
    assert facts["peer_access"]["detail"].startswith("GPU 1 cannot read GPU 2")

    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "1,0"
    text = rankwatch("doctor").stdout
    assert "2 x NVIDIA B200 (sm100, 179.06 GiB)\n" in text
    assert "among all 2 GPUs" in text


@pytest.mark.parametrize("version", [22902, 22907, 23007, 23102, 23207])
def test_gin_in_each_layout(rankwatch: Driver, version: int) -> None:
    describe_node(rankwatch, *gpu_lines(B200))
    for kind, expected in [("2", ("present", "proxy")), ("0", ("absent", ""))]:
        rankwatch.environment["STAND_IN_GIN"] = kind
        run, facts = doctor(rankwatch, "--nccl", stand_in_nccl(version))
        assert (facts["nccl_gin"]["presence"], facts["nccl_gin"]["value"]) == expected
        assert (run.status, int(facts["nccl"]["number"])) == (0, version)


def test_gin_within_a_rail_is_not_gin(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(B200))
    rankwatch.environment |= {"STAND_IN_GIN": "0", "STAND_IN_RAILED_GIN": "3"}
    gin = doctor(rankwatch)[1]["nccl_gin"]
    assert gin["presence"] == "absent"
    assert "only within a rail" in gin["detail"]


@pytest.mark.parametrize(("gpus", "presence"), [([], "absent"), ([B200], "undetermined")])
def test_real_nccl_fails_to_start(rankwatch: Driver, gpus: list[str], presence: str) -> None:
    describe_node(rankwatch, *gpu_lines(*gpus))
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "GPU-0f"  # No real GPU has this name.
    run, facts = doctor(rankwatch, "--nccl", real_nccl())
    assert (facts["nccl"]["value"], run.status) == ("2.30.7", len(gpus))
    assert (facts["nccl_gin"]["presence"], facts["nccl_gin"]["error_code"]) == (presence, 1)
    assert "unhandled cuda error" in facts["nccl_gin"]["detail"]


@pytest.mark.parametrize(
    ("fault", "code", "ending"),
    [
        ("init_fails", 2, "error 2, unhandled system error: ibv_open_device failed"),
        # The warning of the set-up is stale by then.
        ("query_fails", 5, "ncclCommQueryProperties returned error 5, invalid usage"),
        ("query_crashes", None, " in ncclCommQueryProperties (libnccl.so.2)"),
        ("init_hangs", None, "hung for 3 s in ncclCommInitRank (libnccl.so.2)"),
        ("exits", None, "exited with status 0"),
    ],
)
def test_broken_probe_loses_no_other_fact(
    rankwatch: Driver, fault: str, code: int | None, ending: str
) -> None:
    describe_node(rankwatch, *gpu_lines(B200, B200))
    rankwatch.environment["STAND_IN_NCCL_FAULT"] = fault
    if fault == "init_hangs":
        rankwatch.environment["RANKWATCH_PROBE_TIMEOUT"] = "3"
    run, facts = doctor(rankwatch)
    assert (run.status, list(facts), broken(facts)) == (1, FACTS, ["nccl_gin"])
    assert facts["nccl_gin"].get("error_code") == code
    assert facts["nccl_gin"]["detail"].partition("; its last words")[0].endswith(ending)
    assert str(stand_in_nccl(23007)) in facts["nccl_gin"]["detail"]
    assert facts["peer_access"]["presence"] == "present"


@pytest.mark.parametrize(
    ("line", "lost", "words"),
    [
        ("fail nvmlInit_v2 18", ["gpu", "driver", "cuda", "peer_access"], "NVML error 18"),
        ("crash nvmlInit_v2", ["gpu", "driver", "cuda", "peer_access"], "in nvmlInit_v2"),
        ("fail nvmlDeviceGetHandleByIndex_v2 15 1", ["gpu", "peer_access"], "NVML error 15"),
    ],
)
def test_broken_nvml(rankwatch: Driver, line: str, lost: list[str], words: str) -> None:
    describe_node(rankwatch, *gpu_lines(B200, B200), line)
    run, facts = doctor(rankwatch)
    assert (run.status, broken(facts)) == (1, lost)
    assert words in facts["gpu"]["detail"]


def test_nccl_of_a_python(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(B200), nccl=22902)
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", rankwatch.directory / "a v"], check=True)
    (site,) = rankwatch.directory.glob("a v/lib/*/site-packages")

    def found() -> tuple[str, str]:
        nccl = doctor(rankwatch, "--python", "a v/bin/python")[1]["nccl"]
        return nccl["value"] or nccl["presence"], nccl["detail"]

    assert found()[0] == "2.29.2"
    install_wheel(site, stand_in_nccl(22907))
    assert found()[0] == "2.29.7"
    (site / "torch.py").write_text(f"import ctypes; ctypes.CDLL('{stand_in_nccl(23102)}')")
    assert found() == ("2.31.2", f"loaded by torch in '{rankwatch.directory}/a v/bin/python'")
    (site / "torch.py").write_text("raise ImportError('undefined symbol: ncclGinPut')")
    presence, detail = found()
    assert presence == "undetermined"
    assert detail.endswith("ImportError: undefined symbol: ncclGinPut")
    rankwatch.environment["VLLM_NCCL_SO_PATH"] = str(stand_in_nccl(23007))
    assert found()[0] == "2.30.7"
    rankwatch.environment["LD_PRELOAD"] = str(stand_in_nccl(23207))
    assert found() == ("2.32.7", "preloaded")


@pytest.mark.parametrize(
    "files",
    [
        {"glob.py": "raise ImportError('the project has a module of this name')"},
        {"site/torch.py": "import subprocess; subprocess.Popen(['sleep', '3600'])"},
    ],
    ids=["a module in the working folder", "a daemon that keeps the output open"],
)
def test_python_answers_in_spite_of(rankwatch: Driver, files: dict[str, str]) -> None:
    describe_node(rankwatch)
    install_wheel(rankwatch.directory / "site", stand_in_nccl(22907))
    rankwatch.environment["PYTHONPATH"] = str(rankwatch.directory / "site")
    rankwatch.write(files)
    run, facts = doctor(rankwatch, "--python", PYTHON)
    assert (run.status, facts["nccl"]["value"]) == (0, "2.29.7")


def test_bad_input(rankwatch: Driver) -> None:
    for option, word in [("--nccl", "no.so"), ("--nccl", "."), ("--python", "pithon")]:
        run = rankwatch("doctor", option, word)
        assert (run.status, run.stdout) == (2, "")
        assert f"{option}: '{word}' is no" in run.stderr
    run, facts = doctor(rankwatch, "--nccl", "pytest.ini")
    assert (run.status, facts["nccl"]["presence"]) == (1, "undetermined")
    rankwatch.environment["RANKWATCH_PROBE_TIMEOUT"] = "soon"
    assert rankwatch("doctor").status == 2


def test_passive_witness_has_its_remedy(rankwatch: Driver) -> None:
    describe_node(rankwatch, *gpu_lines(B200))
    rankwatch.environment["STAND_IN_NCCL_FAULT"] = "query_crashes"
    run = rankwatch.bare("bin/refuse_ptrace", BINARY, "doctor", "--json")
    facts = facts_of(json.loads(run.stdout)["nodes"][0])
    assert facts["witness"]["value"] == "passive"
    assert "SYS_PTRACE" in facts["witness"]["remedy"]
    assert broken(facts) == ["nccl_gin"]
    assert "SIGSEGV" in facts["nccl_gin"]["detail"]


def test_nodes_that_differ(rankwatch: Driver, hosts: Hosts) -> None:
    describe_node(rankwatch)
    node = hosts.local / "doctor-node"
    for host, driver in [("h1", "580.65.06"), ("h2", "575.57.08"), ("h3", "580.65.06")]:
        hosts.path_on(host, node).write_text(f"driver {driver} 13000\ngpu GPU-{host} {B200}\n")
    under = mpirun(rankwatch, hosts, "-x", f"NVML_STAND_IN_NODE={node}", per_host=2)
    run = rankwatch.bare(*under, BINARY, "doctor")
    assert run.status == 0
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert lines[:4] == [
        "3 nodes: h[1-3]",
        "ok gpu 1 x NVIDIA B200 (sm100, 179.06 GiB)",
        "ok driver h[1,3]: 580.65.06",
        "ok h2: 575.57.08",
    ]
    assert lines[-1] == "The nodes differ in driver."


def test_library_that_one_node_lacks(rankwatch: Driver, slurm: Slurm) -> None:
    describe_node(rankwatch)
    library = slurm.hosts.local / "libnccl.so.2"
    for host in ("h2", "h3"):
        slurm.hosts.path_on(host, library).symlink_to(stand_in_nccl(23007))
    run = rankwatch.bare(*srun(rankwatch, slurm), BINARY, "doctor", "--json", "--nccl", library)
    assert run.status == 0
    assert json.loads(run.stdout)["differences"][0] == {
        "fact": "nccl",
        "sides": [{"value": "2.30.7", "hosts": ["h2", "h3"]}, {"value": "absent", "hosts": ["h1"]}],
    }
