"""A workload's seeded inputs, in the buffers that every contender shares."""

import math
import mmap
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .workloads import INTEGERS, Workload

Array = NDArray[Any]

DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "s8": np.int8,
    "u8": np.uint8,
    "bool": np.bool_,
}
CHANNEL_BLOCKS = {"nchw8c": 8, "nchw16c": 16}
HUGE_PAGE = 2 << 20


def allocate(count: int, type_name: str, offset: int) -> Array:
    """Zeros on huge pages, so that the luck of page colouring does not decide a race."""
    dtype = np.dtype(DTYPES[type_name])
    size = (count + offset) * dtype.itemsize + 2 * HUGE_PAGE
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    start = -np.frombuffer(memory, np.uint8).ctypes.data % HUGE_PAGE
    return np.frombuffer(memory, dtype, count, start + offset * dtype.itemsize)


def draw(kind: str, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """f32 values of one kind. A row runs along the second dimension."""
    if kind == "wide":
        return random.random(shape, np.float32) * 2000 - 1000
    values: Array = random.standard_normal(shape, np.float32) * 4
    if kind == "masked":
        values[:, (shape[1] + 1) // 2 :] = -np.inf
    elif kind == "underflow":  # all but one result of a row around the subnormal range
        values -= 96
        values[:, shape[1] // 2] = 0
    elif kind == "ascending":
        values[:] = np.linspace(-100, 100, shape[1])[:, None]
    elif kind == "far":
        values += 10000 * random.choice(np.array([-1, 1], np.float32), (shape[0], 1, 1))
    elif kind == "sparse":  # as after a ReLU
        values[values < 0] = 0
    elif kind == "tiny":  # squares are subnormal
        values *= 1e-21
    return values


def first_input(workload: Workload, random: np.random.Generator) -> Array:
    values = draw(workload.options.data, workload.shape, random)
    if workload.op.endswith("softmax_backward"):
        values -= values.max(1, keepdims=True)
        values -= np.log(np.exp(values).sum(1, keepdims=True))
        return values if workload.op.startswith("log") else np.exp(values)
    # The kind describes the scaled logits. But peers run attention with no scale, and normal
    # logits eight times as wide would slow them with subnormal results.
    if workload.type in INTEGERS or (workload.scale != 1 and workload.options.data != "normal"):
        values /= workload.scale
    if workload.type in INTEGERS:
        return np.rint(values).clip(-128, 127) + (128 if workload.type == "u8" else 0)
    if workload.type == "f16":
        values.clip(-65504, 65504, where=np.isfinite(values), out=values)
    return values


def draw_mask(workload: Workload, random: np.random.Generator) -> Array:
    """Hides a scattered tenth of the keys, so that there is no block to skip."""
    shape = (workload.queries, workload.shape[1])
    keep = random.random(shape) > 0.1
    if workload.options.mask == "bool":
        return keep
    return np.where(keep, random.standard_normal(shape), -np.inf).astype(
        DTYPES[workload.options.mask]
    )


class Buffer:
    """One tensor: `memory` is flat, and `read` and `write` take the workload's own shape."""

    def __init__(self, workload: Workload, type_name: str, reduced: bool = False) -> None:
        shape = workload.shape
        self.shape = (shape[0], 1, shape[2]) if reduced else shape
        self.layout = workload.form if workload.is_lrn else "rows"
        self.block = CHANNEL_BLOCKS.get(self.layout, self.shape[1] if self.layout == "nhwc" else 1)
        self.padded = -(-self.shape[1] // self.block) * self.block
        self.row = self.padded * math.prod(self.shape[2:])
        stride = self.row if reduced else workload.options.stride or self.row
        self.memory = allocate(shape[0] * stride, type_name, workload.options.offset)

    def _blocks(self) -> Array:
        """A view as [outer, block, channel in the block, position]."""
        rows = self.memory.reshape(self.shape[0], -1)[:, : self.row]
        return rows.reshape(self.shape[0], self.padded // self.block, -1, self.block).swapaxes(2, 3)

    def write(self, values: Array) -> None:
        if self.padded != self.shape[1]:
            values = np.pad(values, [(0, 0), (0, self.padded - self.shape[1]), (0, 0), (0, 0)])
        blocks = self._blocks()
        blocks[:] = values.reshape(blocks.shape)

    def read(self) -> Array:
        padded = self._blocks().astype(np.float64).reshape(self.shape[0], -1, *self.shape[2:])
        return padded[:, : self.shape[1]]

    @property
    def dense_bytes(self) -> int:
        return self.shape[0] * self.row * self.memory.itemsize


class Tensors:
    """x and, for a backward pass, dy go in; y comes out."""

    def __init__(self, workload: Workload) -> None:
        random = np.random.default_rng(0)
        self.x = Buffer(workload, workload.type)
        self.x.write(first_input(workload, random))
        self.dy = Buffer(workload, workload.type) if workload.is_backward else None
        if self.dy:
            self.dy.write(random.standard_normal(workload.shape, np.float32))
        self.mask = draw_mask(workload, random) if workload.options.mask else None
        self._original: Array | None = None
        if workload.options.inplace:
            self.y = self.dy or self.x
            self._original = self.y.memory.copy()
        else:
            self.y = Buffer(workload, workload.output_type, workload.reduces)

    def restore(self) -> None:
        """Undoes calls in place."""
        if self._original is not None:
            self.y.memory[:] = self._original
