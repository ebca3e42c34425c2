"""PyTorch, called from Python with its output preallocated wherever it allows that."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .tensors import Buffer, Tensors
from .timing import Call
from .workloads import INTEGERS, LRN_ALPHA, LRN_K, Workload

torch.set_num_threads(1)

# Keeps glibc from returning PyTorch's temporaries to the kernel, to be faulted in on each call.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


class TorchCall(Call):
    def __init__(self, run: Callable[[], object]) -> None:
        self._run = run
        self.implementation = torch.backends.cpu.get_cpu_capability()
        self.fallback = self.implementation in ("DEFAULT", "NO AVX")

    def time(self, calls: int) -> float:
        run = self._run
        start = time.perf_counter_ns()
        for _ in range(calls):
            run()
        return time.perf_counter_ns() - start


def view(buffer: Buffer, type_name: str) -> Any:
    data = buffer.memory.view(np.uint8)[: buffer.dense_bytes]
    tensor = torch.from_numpy(data).view(DTYPES[type_name])
    if buffer.layout == "nhwc":
        n, c, h, w = buffer.shape
        return tensor.view(n, h, w, c).permute(0, 3, 1, 2)
    tensor = tensor.view(buffer.shape)
    return tensor.squeeze(2) if buffer.layout == "rows" else tensor


def prepare_lrn(workload: Workload, tensors: Tensors) -> Call | None:
    o = workload.options
    if o.within or workload.form not in ("nchw", "nhwc") or workload.type != "f32":
        return None
    x = view(tensors.x, "f32").requires_grad_(o.train or workload.is_backward)

    def forward() -> Any:
        return functional.local_response_norm(x, o.size, LRN_ALPHA, o.beta, LRN_K)

    call = TorchCall(forward)
    if tensors.dy:
        y, dy = forward(), view(tensors.dy, "f32")
        call = TorchCall(lambda: torch.autograd.grad(y, x, dy, retain_graph=True))
    # It allocates its result, so the shared output holds nothing to compare.
    call.implementation, call.fallback, call.same_job = "unfused", True, False
    return call


def prepare(workload: Workload, tensors: Tensors) -> Call | None:
    if workload.is_lrn:
        return prepare_lrn(workload, tensors)
    if workload.type in INTEGERS or workload.output_type != workload.type:
        return None
    x, y = view(tensors.x, workload.type), view(tensors.y, workload.type)
    dy = tensors.dy and view(tensors.dy, workload.type)
    dtype = x.dtype
    run = {
        "softmax": lambda: torch._softmax(x, 1, False, out=y),
        "log_softmax": lambda: torch._log_softmax(x, 1, False, out=y),
        "logsumexp": lambda: torch.logsumexp(x, 1, True, out=y),
        "rmax": lambda: torch.amax(x, 1, True, out=y),
        "softmax_backward": lambda: torch._softmax_backward_data(dy, x, 1, dtype, grad_input=y),
        "log_softmax_backward": lambda: torch._log_softmax_backward_data(dy, x, 1, dtype, out=y),
    }.get(workload.peer_op)
    return TorchCall(run) if run else None
