"""A thousand unittest cases on a stand-in's GPU, of which three fault."""

import unittest
from functools import partialmethod

import cuda_driver as cuda


class Kernels(unittest.TestCase):
    def launch(self, number):
        cuda.launch(faults=number % 333 == 101)


for case in range(1000):
    setattr(Kernels, f"test_{case:03}", partialmethod(Kernels.launch, case))
