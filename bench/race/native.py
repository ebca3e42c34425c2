"""The contenders that have a C interface, through the drivers in drivers/."""

import ctypes
import functools
from ctypes import c_bool, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from .tensors import Tensors
from .timing import Call
from .workloads import LAYOUTS, LRN_ALPHA, LRN_K, OPS, TYPES, Workload


def fields(ctype: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, ctype) for name in names.split()]


class ImageShape(ctypes.Structure):
    _fields_ = (*fields(c_size_t, "n c h w"), ("layout", c_int))


class Problem(ctypes.Structure):
    """race_problem of drivers/driver.h."""

    _fields_ = (
        *fields(c_int, "op type output_type"),
        *fields(c_void_p, "x dy y"),
        *fields(c_size_t, "copy_bytes outer axis inner row_stride"),
        ("scale", c_float),
        *fields(c_size_t, "queries window"),
        ("causal", c_bool),
        ("softcap", c_float),
        ("mask_type", c_int),
        ("mask", c_void_p),
        ("image", ImageShape),
        ("region", c_int),
        ("size", c_size_t),
        *fields(c_float, "alpha beta k"),
        ("training", c_bool),
        ("threads", c_size_t),
        *fields(c_char_p, "library model"),
        ("model_size", c_size_t),
    )


def describe(workload: Workload, tensors: Tensors, op: str, **extra: Any) -> Problem:
    o = workload.options
    problem = Problem(
        op=OPS.index(op),
        type=TYPES.index(workload.type),
        output_type=TYPES.index(workload.output_type),
        x=tensors.x.memory.ctypes.data,
        dy=tensors.dy and tensors.dy.memory.ctypes.data,
        y=tensors.y.memory.ctypes.data,
        **extra,
    )
    if workload.is_lrn:
        problem.image = ImageShape(*workload.shape, LAYOUTS.index(workload.form))
        problem.region, problem.size = o.within, o.size
        problem.alpha, problem.beta, problem.k = LRN_ALPHA, o.beta, LRN_K
        problem.training = o.train or workload.is_backward
    else:
        problem.outer, problem.axis, problem.inner = workload.shape
        problem.row_stride, problem.scale = o.stride, workload.scale
        problem.queries, problem.window = workload.queries, o.window
        problem.causal, problem.softcap = o.causal, o.softcap
    if tensors.mask is not None:
        problem.mask, problem.mask_type = tensors.mask.ctypes.data, TYPES.index(o.mask)
    return problem


@functools.cache
def load_driver(folder: Path, name: str) -> ctypes.CDLL:
    driver = ctypes.CDLL(str(folder / f"lib{name}_driver.so"))
    driver.race_prepare.restype = c_void_p
    driver.race_time.restype = c_double
    driver.race_implementation.restype = c_char_p
    return driver


class NativeCall(Call):
    def __init__(self, driver: ctypes.CDLL, handle: c_void_p, *borrowed: object) -> None:
        self._driver, self._handle, self._borrowed = driver, handle, borrowed
        self.implementation = (driver.race_implementation(handle) or b"").decode()
        self.fallback = self.implementation.startswith(("ref", "lrn_ref", "simple", "scalar"))

    def release(self) -> None:
        self._driver.race_release(self._handle)

    def time(self, calls: int) -> float:
        elapsed: float = self._driver.race_time(self._handle, c_size_t(calls))
        if elapsed < 0:
            raise RuntimeError(f"the call failed in {Path(self._driver._name).name}")
        return elapsed


def prepare(driver: ctypes.CDLL, problem: Problem, *borrowed: object) -> Call | None:
    """None where the library does not do the job. `borrowed` owns what the problem points to."""
    handle = driver.race_prepare(ctypes.byref(problem))
    return NativeCall(driver, c_void_p(handle), problem, *borrowed) if handle else None


def identify(library: Path, isa: str | None) -> str:
    """Selects a normpack library's kernels, and returns its version and instruction set."""
    normpack = ctypes.CDLL(str(library))
    if normpack.npk_init(isa and isa.encode()) != 0:
        raise ValueError(f"{library} has no instruction set {isa!r}")
    normpack.npk_version.restype = normpack.npk_isa.restype = c_char_p
    return f"{normpack.npk_version().decode()} ({normpack.npk_isa().decode()})"
