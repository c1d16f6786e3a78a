"""Runs the Python example on standard input, with the CPU for the GPU and torch's own attention
for tinyattn's. Where it is a checks file, each of its cases must pass."""

import sys
import types

import torch
import wheelmatrix_checks


def attention(q, k, v, causal=False):
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)


sys.modules["tinyattn"] = types.SimpleNamespace(attention=attention)
exec(sys.stdin.read().replace('"cuda"', '"cpu"').replace(".cuda()", ""), {})
for case in wheelmatrix_checks.CASES:
    wheelmatrix_checks.COMPARISONS.clear()
    torch.manual_seed(0)
    case.function(**case.arguments)
    assert wheelmatrix_checks.COMPARISONS, f"{case.name} compares nothing"
    for found in wheelmatrix_checks.COMPARISONS:
        assert found["error"] <= found["limit"] and not found["not_finite"], (case.name, found)
