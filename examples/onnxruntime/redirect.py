#!/usr/bin/env python3
"""Points a model's Softmax, LogSoftmax and LRN nodes at normpack's custom operators."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

DOMAIN = "normpack"
ONNX_DOMAINS = ("", "ai.onnx")
TYPES = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)


def default_attributes(opset: int) -> dict[str, dict[str, float]]:
    """The operators have no defaults of their own, since ONNX's depend on the opset."""
    softmax: dict[str, float] = {"axis": 1 if opset < 13 else -1, "flatten": int(opset < 13)}
    lrn = {"alpha": 1e-4, "beta": 0.75, "bias": 1.0}
    return {"Softmax": softmax, "LogSoftmax": softmax, "LRN": lrn}


def nodes_of_supported_type(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    values = [*graph.value_info, *graph.output]
    supported = {value.name for value in values if value.type.tensor_type.elem_type in TYPES}
    for node in graph.node:
        if supported.intersection(node.output):
            yield node
        for attribute in node.attribute:
            yield from nodes_of_supported_type(attribute.g)


def redirect(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns a copy. A node stays as it is if its type is double, or cannot be inferred."""
    # The runtime cannot infer shapes past a custom operator, and its optimizer needs them.
    model = onnx.shape_inference.infer_shapes(model)
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    defaults = default_attributes(max(opsets.get(domain, 0) for domain in ONNX_DOMAINS))
    for node in nodes_of_supported_type(model.graph):
        if node.domain in ONNX_DOMAINS and node.op_type in defaults:
            node.domain = DOMAIN
            given = {attribute.name for attribute in node.attribute}
            node.attribute.extend(
                onnx.helper.make_attribute(name, value)
                for name, value in defaults[node.op_type].items()
                if name not in given
            )
    if DOMAIN not in opsets:
        model.opset_import.append(onnx.helper.make_opsetid(DOMAIN, 1))
    return model


def redirected_nodes(model: onnx.ModelProto) -> list[str]:
    return [node.op_type for node in nodes_of_supported_type(model.graph) if node.domain == DOMAIN]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path, help="beside the model, if that has external data")
    arguments = parser.parse_args()
    try:
        model = redirect(onnx.load(arguments.model, load_external_data=False))
        nodes = redirected_nodes(model)
        if not nodes:
            raise SystemExit(f"{arguments.model} has no Softmax, LogSoftmax or LRN to redirect")
        onnx.save(model, arguments.output)
    except OSError as error:
        raise SystemExit(error) from error
    except DecodeError as error:
        raise SystemExit(f"{arguments.model} is not an ONNX model") from error
    print(f"{arguments.output}: normpack runs {', '.join(nodes)}")


if __name__ == "__main__":
    main()
