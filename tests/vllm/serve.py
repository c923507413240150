"""vLLM's own command line, for its PyPI wheel on a machine with no GPU.

That wheel has no kernels for CPUs, so vLLM is told that it needs none; worker.py runs none. Each
process that vLLM spawns imports this file again.
"""

import torch
import vllm.triton_utils
from vllm.platforms.cpu import CpuPlatform

check_config = CpuPlatform.check_and_update_config


def check_config_without_triton(config: object) -> None:
    had_triton, vllm.triton_utils.HAS_TRITON = vllm.triton_utils.HAS_TRITON, True
    check_config(config)
    vllm.triton_utils.HAS_TRITON = had_triton


CpuPlatform.check_and_update_config = staticmethod(check_config_without_triton)
CpuPlatform.uses_standalone_cpu_model_runner = staticmethod(lambda: True)
torch.ops._C.init_cpu_memory_env = lambda _: None

if __name__ == "__main__":
    from vllm.entrypoints.cli.main import main

    main()
