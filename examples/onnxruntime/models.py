"""The three classic graphs that the onnx package ships, and sessions to run them."""

import math
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

GRAPHS = {"AlexNet": "bvlc_alexnet", "GoogLeNet": "inception_v1", "ZFNet": "zfnet512"}
GRAPH_DIR = Path(onnx.__file__).parent / "backend/test/data/light"


def random_weights(random: np.random.Generator, shape: list[int]) -> NDArray[np.float32]:
    """Convolutions keep the image's scale, at which LRN matters, and dense layers shrink it to
    logits that do not saturate the softmax."""
    gain = 0.6 if len(shape) == 2 else 2.4
    weights = random.random(shape, np.float32)
    weights -= 0.5
    weights *= 2 * gain / math.sqrt(math.prod(shape[1:]))
    return weights


def load(name: str) -> tuple[onnx.ModelProto, dict[str, NDArray[np.float32]]]:
    """Returns the graph, with seeded random weights for its constant ones, and an image for it."""
    model = onnx.load(GRAPH_DIR / f"light_{GRAPHS[name]}.onnx")
    graph = model.graph
    random = np.random.default_rng(0)
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        weights = random_weights(random, constants[node.input[0]].tolist())
        graph.initializer.append(onnx.numpy_helper.from_array(weights, node.output[0]))
        graph.node.remove(node)

    # From IR version 4 on, weights need not be inputs, and the runtime can then prepack them.
    model.ir_version = 4
    for value in [value for value in graph.input if value.name in constants]:
        graph.input.remove(value)
    image = random.uniform(-128, 128, (1, 3, 224, 224)).astype(np.float32)
    return model, {graph.input[0].name: image}


def open_session(model: onnx.ModelProto, threads: int = 1) -> onnxruntime.InferenceSession:
    """Runs with the default optimizations. run.sh says where the operator library is."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.register_custom_ops_library(os.environ["NORMPACK_ONNXRUNTIME_LIBRARY"])
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
