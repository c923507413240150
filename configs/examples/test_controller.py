"""A controller that starts its own process for each GPU that it was given."""

import os
import subprocess
import sys

GPUS = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")


def test_each_child_answers_for_its_gpu():
    command = [sys.executable, "-c", "import os; print(os.environ['CUDA_VISIBLE_DEVICES'])"]
    for gpu in GPUS:
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": gpu}
        assert subprocess.check_output(command, env=environment, text=True).strip() == gpu
