"""The suite that rankwatch runs: three requests to `vllm serve` with two workers."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

MODEL = {
    "architectures": ["GPT2LMHeadModel"],
    "model_type": "gpt2",
    "activation_function": "relu",
    "n_layer": 1,
    "n_head": 2,
    "n_embd": 128,
    "n_positions": 256,
}
OPTIONS = """
    --tensor-parallel-size=2 --worker-cls=worker.Worker --load-format=dummy --skip-tokenizer-init
    --dtype=float32 --enforce-eager --no-async-scheduling --kv-cache-memory-bytes=268435456
    --compilation-config={"custom_ops":["none"]} --host=127.0.0.1
"""
VARIABLES = {
    "VLLM_TARGET_DEVICE": "cpu",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
    "TORCH_COMPILE_DISABLE": "1",
}


def ask(port: int, method: str, path: str, body: object = None) -> int:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
    return connection.getresponse().status


def is_healthy(port: int) -> bool:
    try:
        return ask(port, "GET", "/health") == 200
    except ConnectionError:
        return False


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[int]:
    model = tmp_path_factory.mktemp("model")
    (model / "config.json").write_text(json.dumps(MODEL))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "serve.py", "serve", model, f"--port={port}", *OPTIONS.split()]
    variables = os.environ | VARIABLES | {"VLLM_CACHE_ROOT": str(model / "cache")}
    with subprocess.Popen(command, cwd=Path(__file__).parent, env=variables) as process:
        while not is_healthy(port):
            if process.poll() is not None:
                raise RuntimeError("Server exited unexpectedly.")
            time.sleep(0.5)
        yield port
        process.terminate()


@pytest.mark.parametrize("tokens", [2, 8, 4])
def test_completion(server: int, tokens: int) -> None:
    request = {"prompt": [1] * tokens, "max_tokens": 2}
    assert ask(server, "POST", "/v1/completions", request) == 200
