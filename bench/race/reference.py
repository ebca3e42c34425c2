"""Each operator in PyTorch's float64, with the error that docs/api.md allows at each element."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .tensors import Array, Tensors
from .workloads import INTEGERS, LRN_ALPHA, LRN_K, TILE_OPS, Workload

# Fraction bits, and the least normal value.
HALF_FORMATS = {"f16": (10, 2.0**-14), "bf16": (7, 2.0**-126)}


class Expected(NamedTuple):
    value: Any
    bound: Any


def finite(tensor: Any) -> Any:
    return tensor.nan_to_num(0, 0, 0)


def softmax(z: Any, slack: Any = 0) -> Expected:
    p = torch.softmax(z, 1).nan_to_num(0)
    entropy = torch.special.entr(p).sum(1, keepdim=True)
    depth = finite(z.amax(1, keepdim=True) - z)
    return Expected(p, p * (2e-6 + 2**-22 * (depth + entropy) + slack))


def log_softmax(z: Any) -> Expected:
    # PyTorch's own rounds 1 + (the other terms) before the logarithm, which loses a result near 0.
    top, position = z.max(1, keepdim=True)
    others = (z - top).exp().scatter(1, position, 0).sum(1, keepdim=True)
    y = (z - top) - others.log1p()
    size = finite(y).abs()
    return Expected(y, 2**-22 * size + (2e-5 * size).clamp(max=4e-6) + z.shape[1] * 1e-37)


def logsumexp(z: Any, merges: int = 0) -> Expected:
    y = torch.logsumexp(z, 1, keepdim=True)
    size = torch.maximum(y.abs(), z.amax(1, keepdim=True).abs())
    return Expected(y, 2**-22 * (size + merges) + 4e-6)


def unnormalized(z: Any, slack: Any = 0) -> Expected:
    top = softmax(z).value.amax(1, keepdim=True)
    return Expected(*((part / top).nan_to_num(0) for part in softmax(z, slack)))


def tile(workload: Workload, z: Any, mask: Array | None) -> Expected:
    o = workload.options
    rows, keys, _ = workload.shape
    if o.softcap:
        z = o.softcap * torch.tanh(z / o.softcap)
    term = torch.zeros(workload.queries, keys, dtype=torch.float64)
    if mask is not None:
        values = torch.from_numpy(mask.astype(np.float64))
        term += values.log() if o.mask == "bool" else values
    behind = torch.arange(keys - workload.queries, keys)[:, None] - torch.arange(keys)
    term[(o.causal & (behind < 0)) | ((o.window > 0) & (behind.abs() >= o.window))] = -torch.inf
    term = term.repeat(rows // workload.queries, 1)[:, :, None]
    slack = 0 if workload.op == "attention" else 2 * 2**-22
    if o.softcap or o.mask not in ("", "bool"):
        counts = z + term >= (z + term).amax(1, keepdim=True) - 110
        slack += 2**-20 * (finite(z.abs() + term.abs()) * counts).amax(1, keepdim=True)
    return (unnormalized if workload.op == "step" else softmax)(z + term, slack)


def softmax_backward(workload: Workload, y: Any, dy: Any) -> Expected:
    if workload.op == "softmax_backward":
        dx = torch._softmax_backward_data(dy, y, 1, torch.float64)
        size = y * (dy.abs() + (y * dy.abs()).sum(1, keepdim=True))
    else:
        dx = torch._log_softmax_backward_data(dy, y, 1, torch.float64)
        size = dy.abs() + y.exp() * dy.abs().sum(1, keepdim=True)
    return Expected(dx, 4e-6 * size)


def lrn(workload: Workload, x: Any, dy: Any) -> Expected:
    o = workload.options
    half = o.size // 2

    def window_mean(values: Any) -> Any:
        if o.within:
            return functional.avg_pool2d(functional.pad(values, [half] * 4), o.size, 1)
        padded = functional.pad(values, [0, 0, 0, 0, half, half])
        return functional.avg_pool3d(padded[:, None], (o.size, 1, 1), 1)[:, 0]

    x.requires_grad_(dy is not None)
    base = LRN_K + LRN_ALPHA * window_mean(x * x)
    if o.within:
        y = x * base**-o.beta
    else:
        y = functional.local_response_norm(x, o.size, LRN_ALPHA, o.beta, LRN_K)
    width = o.size * (2 if o.within else 1)
    relative = 2e-6 + abs(o.beta) * (2**-24 * (width + 2) + 2**-22 * base.log().abs())
    if dy is None:
        return Expected(y, relative * y.abs())
    neighbours = window_mean((dy * y).abs() / base)
    size = dy.abs() * base**-o.beta + 2 * abs(o.beta) * LRN_ALPHA * x.abs() * neighbours
    return Expected(torch.autograd.grad(y, x, dy)[0], ((4e-6 + 2 * relative) * size).detach())


def unrounded(workload: Workload, tensors: Tensors) -> Expected:
    x = torch.from_numpy(tensors.x.read())
    dy = tensors.dy and torch.from_numpy(tensors.dy.read())
    if workload.is_lrn:
        return lrn(workload, x, dy)
    if workload.is_backward:
        return softmax_backward(workload, x, dy)
    z = x.mul_(workload.scale)
    if workload.op in TILE_OPS:
        return tile(workload, z, tensors.mask)
    if workload.op == "rmax":
        return Expected(z.amax(1, keepdim=True), torch.zeros(1))
    if workload.reduces:
        return logsumexp(z, workload.shape[1] if workload.op == "merge" else 0)
    if workload.op == "log_softmax":
        return log_softmax(z)
    return softmax(z) if workload.op == "softmax" else unnormalized(z)


def expect(workload: Workload, tensors: Tensors) -> Expected:
    """As NumPy arrays, in the units in which the output is stored."""
    value, bound = (part.numpy() for part in unrounded(workload, tensors))
    if workload.output_type in INTEGERS:
        zero_point = -128 if workload.output_type == "s8" else 0
        return Expected(np.minimum(value * 256, 255) + zero_point, np.ones(1))
    if workload.output_type in HALF_FORMATS:
        bits, least_normal = HALF_FORMATS[workload.output_type]
        size = np.maximum(np.abs(np.nan_to_num(value, neginf=0)), least_normal)
        bound = bound + np.exp2(np.floor(np.log2(size)) - bits)
    return Expected(value, bound + 1e-36)
