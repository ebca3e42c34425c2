"""A workload as a one-node ONNX model from x to y."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from .tensors import DTYPES
from .workloads import INTEGERS, LRN_ALPHA, LRN_K, Workload

REDUCTIONS = {"logsumexp": "ReduceLogSumExp", "rmax": "ReduceMax"}


def softmax_node(workload: Workload) -> tuple[Any, dict[str, Any]]:
    if workload.type not in INTEGERS:
        return helper.make_node("Softmax", ["x"], ["y"], axis=1), {}
    dtype = DTYPES[workload.type]
    constants = {
        "x_scale": np.float32(workload.scale),
        "x_zero_point": dtype(0),
        "y_scale": np.float32(1 / 256),
        "y_zero_point": dtype(np.iinfo(dtype).min),
    }
    inputs = ["x", *constants]
    node = helper.make_node(
        "QLinearSoftmax", inputs, ["y"], domain="com.microsoft", axis=1, opset=13
    )
    return node, constants


def build(workload: Workload) -> bytes | None:
    """None where ONNX has no such operator."""
    o = workload.options
    constants: dict[str, Any] = {}
    if workload.output_type != workload.type:
        return None
    if workload.peer_op == "softmax":
        node, constants = softmax_node(workload)
    elif workload.op == "log_softmax":
        node = helper.make_node("LogSoftmax", ["x"], ["y"], axis=1)
    elif workload.op in REDUCTIONS:
        node = helper.make_node(REDUCTIONS[workload.op], ["x"], ["y"], axes=[1])
    elif workload.op == "lrn" and workload.form == "nchw" and not o.within and not o.train:
        node = helper.make_node(
            "LRN", ["x"], ["y"], size=o.size, alpha=LRN_ALPHA, beta=o.beta, bias=LRN_K
        )
    else:
        return None
    return serialize(workload, node, constants)


def identity(workload: Workload) -> bytes:
    return serialize(workload, helper.make_node("Identity", ["x"], ["y"]), {})


def serialize(workload: Workload, node: Any, constants: dict[str, Any]) -> bytes:
    # With a trailing 1 in the shape, ONNX Runtime would transpose.
    shape = workload.shape if workload.is_lrn or workload.shape[2] > 1 else workload.shape[:2]
    element = helper.np_dtype_to_tensor_dtype(np.dtype(DTYPES[workload.type]))
    graph = helper.make_graph(
        [node],
        "race",
        [helper.make_tensor_value_info("x", element, shape)],
        [helper.make_tensor_value_info("y", element, None)],
        [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())
