"""A torch.distributed job on gloo, whose rank 1 dies in native code between two collectives."""

import torch
from native import deaths
from torch import distributed


def fused_attention():
    deaths.WriteThroughNull()


distributed.init_process_group("gloo")
distributed.all_reduce(torch.ones(4))
if distributed.get_rank() == 1:
    fused_attention()
distributed.all_reduce(torch.ones(4))
distributed.destroy_process_group()
