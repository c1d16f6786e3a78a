"""What the checks of both flash-attn recipes do. Tensors are (batch, length, heads, dim)."""

from __future__ import annotations

import itertools
from typing import Any, Callable, Sequence

import flash_attn
import torch
from wheelmatrix_checks import close

FORWARD = "flash_fwd_kernel"
BACKWARD = "flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel"
TOLERANCE = {torch.float16: 3e-3, torch.bfloat16: 2e-2}
# Enough heads to fill a large GPU; with fewer, flash-attn turns to its split kernel.
BATCH, HEADS, KEY_HEADS = 4, 16, 4


def random(dtype: str, *shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=getattr(torch, dtype))


def inputs(dtype: str, dim: int, queries: int = 333, keys: int = 411) -> list[torch.Tensor]:
    shapes = [(queries, HEADS), (keys, KEY_HEADS), (keys, KEY_HEADS)]
    return [random(dtype, BATCH, length, heads, dim) for length, heads in shapes]


def reference(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    window_size: tuple[int, int] | None = None,
    softcap: float = 0.0,
    alibi_slopes: torch.Tensor | None = None,
) -> torch.Tensor:
    k, v = (x.repeat_interleave(q.shape[2] // x.shape[2], dim=2) for x in (k, v))
    scores = torch.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5
    # How far each key lies ahead of each query. The last query stands at the last key.
    places = torch.arange(k.shape[1], device=q.device)
    ahead = places - places[-q.shape[1] :, None]
    if softcap:
        scores = softcap * torch.tanh(scores / softcap)
    if alibi_slopes is not None:
        scores = scores - alibi_slopes.double()[:, None, None] * ahead.abs()
    if window_size:
        scores = scores.masked_fill(
            (ahead < -window_size[0]) | (ahead > window_size[1]), -torch.inf
        )
    if causal:
        scores = scores.masked_fill(ahead > 0, -torch.inf)
    return torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), v)


def compare(
    ours: Callable[..., torch.Tensor],
    exact: Callable[..., torch.Tensor],
    given: Sequence[torch.Tensor],
) -> None:
    """Compares the output and the three gradients."""
    doubles = [x.double().requires_grad_() for x in given]
    out, expected = ours(*(x.requires_grad_() for x in given)), exact(*doubles)
    close(out, expected, relative=TOLERANCE[out.dtype])
    grad = torch.randn_like(out)
    found = torch.autograd.grad(out, given, grad)
    wanted = torch.autograd.grad(expected, doubles, grad.double())
    for name, actual, truth in zip(("dq", "dk", "dv"), found, wanted):
        close(actual, truth, relative=TOLERANCE[out.dtype], name=name)


def compare_dense(given: Sequence[torch.Tensor], **options: Any) -> None:
    compare(
        lambda *qkv: flash_attn.flash_attn_func(*qkv, **options),
        lambda q, k, v: reference(q, k, v, **options),
        given,
    )


def compare_variable_length(dtype: str, dim: int, causal: bool) -> None:
    lengths = [3, 128, 259, 70]
    starts = torch.tensor([0, *itertools.accumulate(lengths)], dtype=torch.int32, device="cuda")

    def ours(*qkv: torch.Tensor) -> torch.Tensor:
        longest = max(lengths)
        return flash_attn.flash_attn_varlen_func(
            *qkv, starts, starts, longest, longest, causal=causal
        )

    def exact(*qkv: torch.Tensor) -> torch.Tensor:
        sequences = zip(*(x[None].split(lengths, dim=1) for x in qkv))
        return torch.cat([reference(q, k, v, causal)[0] for q, k, v in sequences])

    heads = (HEADS, KEY_HEADS, KEY_HEADS)
    compare(ours, exact, [random(dtype, sum(lengths), count, dim) for count in heads])
