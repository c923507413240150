"""Independent tests in one process, which `jobs` can share out."""

import math

import pytest


def softmax(logits, temperature):
    top = max(logits)
    weights = [math.exp((logit - top) / temperature) for logit in logits]
    return [weight / sum(weights) for weight in weights]


@pytest.mark.parametrize("temperature", [0.1, 1, 10])
def test_probabilities_add_up(temperature):
    assert sum(softmax([1, 2, 3], temperature)) == pytest.approx(1)


def test_large_logits_do_not_overflow():
    assert softmax([1e4, 0], 1) == [1, 0]
