"""vLLM's CPU worker, whose step is one real all-reduce. FAULT says what goes wrong."""

import ctypes
import os
import threading

import torch
from vllm.distributed import tensor_model_parallel_all_reduce
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.worker.cpu_worker import CPUWorker
from vllm.v1.worker.worker_base import CompilationTimes

FAULT = os.environ.get("FAULT", "")
LONG_PROMPT = 8


def load_weights(rank: int) -> None:
    if (rank, FAULT) == (1, "load"):
        raise ValueError("size mismatch for lm_head.weight")


def fused_attention(tokens: int) -> None:
    if tokens >= LONG_PROMPT and FAULT == "crash":
        ctypes.string_at(0)
    if tokens >= LONG_PROMPT and FAULT == "hang":
        threading.Event().wait()
    if tokens >= LONG_PROMPT and FAULT == "raise":
        raise IndexError("the block table is too short")


def sample(tokens: int) -> None:
    if tokens >= LONG_PROMPT and FAULT == "sample":
        raise RuntimeError("the probabilities hold a NaN")


class Worker(CPUWorker):
    def load_model(self, **options: object) -> None:
        load_weights(self.rank)
        super().load_model(**options)

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0, 0)

    def execute_model(self, step: SchedulerOutput) -> ModelRunnerOutput:
        if self.rank == 1:
            fused_attention(step.total_num_scheduled_tokens)
        token = int(tensor_model_parallel_all_reduce(torch.ones(1)))
        if self.rank == 0:
            sample(step.total_num_scheduled_tokens)
        requests = list(step.num_scheduled_tokens)
        return ModelRunnerOutput(
            req_ids=requests,
            sampled_token_ids=[[token] for _ in requests],
        )
