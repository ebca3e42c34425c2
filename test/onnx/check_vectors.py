"""Runs ONNX's published Softmax, LogSoftmax and LRN test vectors through the library.

Usage: check_vectors.py SHARED_LIBRARY TEST_DATA_FOLDER
"""

import ctypes
import math
import os
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SKIPPED = 77
F32, NCHW = 0, 0
SIZE, FLOAT = ctypes.c_size_t, ctypes.c_float


class ImageShape(ctypes.Structure):
    _fields_ = (("n", SIZE), ("c", SIZE), ("h", SIZE), ("w", SIZE), ("layout", ctypes.c_int))


class LrnParams(ctypes.Structure):
    _fields_ = (
        ("region", ctypes.c_int),
        ("before", SIZE),
        ("after", SIZE),
        ("coefficient", FLOAT),
        ("beta", FLOAT),
        ("k", FLOAT),
    )


def run_node(library, node, opset, x):
    if node.op_type == "Neg":
        return -x
    attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
    y = np.full_like(x, np.nan)
    if node.op_type == "LRN":
        defaults = {"alpha": 1e-4, "beta": 0.75, "bias": 1.0}
        floats = [FLOAT(attributes.get(name, value)) for name, value in defaults.items()]
        params = ctypes.byref(library.npk_lrn_onnx(SIZE(attributes["size"]), *floats))
        status = library.npk_lrn(F32, ImageShape(*x.shape, NCHW), params, x.ctypes, y.ctypes, None)
    else:
        # Before opset 13, the axis and all after it form one row.
        first = attributes.get("axis", -1 if opset >= 13 else 1) % x.ndim
        end = first + 1 if opset >= 13 else x.ndim
        parts = x.shape[:first], x.shape[first:end], x.shape[end:]
        call = library.npk_softmax if node.op_type == "Softmax" else library.npk_log_softmax
        status = call(F32, *(SIZE(math.prod(part)) for part in parts), x.ctypes, y.ctypes, None)
    assert status == 0, f"status {status}"
    return y


def read_tensor(path):
    return np.ascontiguousarray(numpy_helper.to_array(onnx.load_tensor(str(path))))


def main(library_path, data_folder):
    library = ctypes.CDLL(library_path)
    library.npk_lrn_onnx.restype = LrnParams
    library.npk_isa.restype = ctypes.c_char_p
    isa = library.npk_isa().decode()
    if os.environ.get("NORMPACK_MAX_ISA", isa) != isa:
        print(f"Skipped: the best that this CPU has is {isa}")
        return SKIPPED

    passed = {"Softmax": 0, "LogSoftmax": 0, "LRN": 0}
    for path in sorted(Path(data_folder).glob("*/*/model.onnx")):
        model = onnx.load(str(path))
        operators = [node.op_type for node in model.graph.node if node.op_type != "Neg"]
        if len(operators) != 1 or operators[0] not in passed:
            continue
        for data_set in path.parent.glob("test_data_set_*"):
            values = read_tensor(data_set / "input_0.pb")
            assert values.dtype == np.float32, data_set
            for node in model.graph.node:
                values = run_node(library, node, model.opset_import[0].version, values)
            # The vectors were computed in f32. ONNX's own runner allows a relative 1e-3.
            expected = read_tensor(data_set / "output_0.pb")
            np.testing.assert_allclose(values, expected, 1e-5, 1e-7, err_msg=str(data_set))
            passed[operators[0]] += 1
    assert all(passed.values()), f"{data_folder} lacks vectors: {passed}"
    print(f"Passed on {isa}: {passed}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
