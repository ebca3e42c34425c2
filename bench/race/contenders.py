"""Who races on this machine: normpack, the peers, and memcpy as a yardstick."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from . import native
from .tensors import Tensors, allocate
from .timing import Call
from .workloads import INTEGERS, Workload

OURS = "normpack"
BASELINE = "baseline"  # a second build of normpack
COPY = "memcpy"
PEERS = ("xnnpack", "onednn", "onnxruntime", "pytorch")

# Each of normpack's caps, as oneDNN and PyTorch spell it. Neither has an SSE2 level: oneDNN
# keeps SSE4.1, and PyTorch runs what its compiler made of plain C++.
CAPS = {
    "sse2": {"ONEDNN_MAX_CPU_ISA": "SSE41", "ATEN_CPU_CAPABILITY": "default"},
    "avx2": {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"},
}
CAPPABLE = ("onednn", "pytorch")


class Field(Protocol):
    """A set of contenders."""

    @property
    def names(self) -> list[str]:
        """Everyone who races."""

    def prepare(self, name: str, workload: Workload, tensors: Tensors) -> Call | None:
        """None where the contender does not do this job."""

    def call_cost(self, name: str, workload: Workload, tensors: Tensors) -> Call | None:
        """For a framework, a call that has the same overhead and next to no work."""

    def version(self, name: str) -> str: ...


def one_element(workload: Workload) -> Workload:
    unit = Workload(workload.peer_op, workload.form, (1,) * len(workload.shape))
    return unit.with_options(type=workload.options.type, train=workload.options.train)


@dataclasses.dataclass
class NativeField:
    names: list[str]
    drivers: Path
    libraries: dict[str, Path]
    isa: str | None
    threads: int = 1

    def __post_init__(self) -> None:
        os.environ.update(CAPS.get(self.isa or "", {}))  # read as the peers load
        self._ours = {
            name: native.identify(path, self.isa)
            for name, path in self.libraries.items()
            if name in self.names
        }

    def version(self, name: str) -> str:
        if name in self._ours:
            return self._ours[name]
        if name == "xnnpack":
            query = ["dpkg-query", "--show", "--showformat=${Version}", "libxnnpack0"]
            version = subprocess.check_output(query, text=True)
        else:
            record = next(Path(sys.prefix, "conda-meta").glob(f"{name}-[0-9]*.json"))
            version = record.name.split("-")[1]
        if self.isa in CAPS:
            version += " (capped)" if name in CAPPABLE else " (NOT capped)"
        return version

    def prepare(self, name: str, workload: Workload, tensors: Tensors) -> Call | None:
        if name in self.libraries:
            library = bytes(self.libraries[name])
            return self._native(OURS, workload, tensors, library=library, threads=self.threads)
        if name == COPY:
            return self._copy(tensors)
        if name == "pytorch":
            from . import pytorch  # takes over a second

            call = pytorch.prepare(workload, tensors)
        elif name == "onnxruntime":
            call = self._onnxruntime(workload, tensors)
        else:
            call = self._native(name, workload, tensors)
        # Peers run dense rows with no mask, and oneDNN has no step for an 8-bit input and no zero
        # point for an output. Each of these is less work.
        quantized = name == "onednn" and {workload.type, workload.output_type} & set(INTEGERS)
        if call and (workload.peer_op != workload.op or workload.options.stride or quantized):
            call.same_job = False
        return call

    def call_cost(self, name: str, workload: Workload, tensors: Tensors) -> Call | None:
        if name not in ("onnxruntime", "pytorch"):
            return None
        unit = one_element(workload)
        return self.prepare(name, unit, Tensors(unit))

    def _native(
        self, name: str, workload: Workload, tensors: Tensors, **extra: object
    ) -> Call | None:
        op = workload.op if name == OURS else workload.peer_op
        problem = native.describe(workload, tensors, op, **extra)
        return native.prepare(native.load_driver(self.drivers, name), problem, tensors)

    def _onnxruntime(self, workload: Workload, tensors: Tensors) -> Call | None:
        from . import onnx_model

        model = onnx_model.build(workload)
        if model is None:
            return None
        # The C library of the Python package, which is newer than the one that has the headers.
        pattern = "lib/python3.*/site-packages/onnxruntime/capi/libonnxruntime.so.*"
        library = bytes(next(Path(sys.prefix).glob(pattern)))
        call = self._native(
            "onnxruntime", workload, tensors, library=library, model=model, model_size=len(model)
        )
        if call and (workload.is_lrn or workload.type in INTEGERS):
            call.implementation = "scalar pow" if workload.is_lrn else "scalar table"
            call.fallback = True
            call.same_job = workload.type != "s8"  # where a result of 1 wraps around to 0
        return call

    def _copy(self, tensors: Tensors) -> Call | None:
        """Reads and writes as many bytes in all as the operator must."""
        size = sum(b.dense_bytes for b in (tensors.x, tensors.dy, tensors.y) if b) // 2
        source, target = allocate(size, "u8", 0), allocate(size, "u8", 0)
        source[:] = 1
        problem = native.Problem(x=source.ctypes.data, y=target.ctypes.data, copy_bytes=size)
        return native.prepare(native.load_driver(self.drivers, COPY), problem, source, target)
