"""Checks examples/onnxruntime against stock ONNX Runtime. Its run.sh runs this."""

import itertools
import unittest

import models
import numpy as np
import onnx
from onnx import helper
from redirect import redirect, redirected_nodes


def logits(shape, dtype=np.float32):
    return np.random.default_rng(0).normal(0, 4, shape).astype(dtype)


def value(name, dtype=np.float32):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None
    )


def model_of(nodes, opset=13, dtype=np.float32):
    graph = helper.make_graph(nodes, "test", [value("x", dtype)], [value("y", dtype)])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)])


def one_node(op, opset=13, dtype=np.float32, **attributes):
    return model_of([helper.make_node(op, ["x"], ["y"], **attributes)], opset, dtype)


def run(model, x, threads=1):
    return models.open_session(model, threads).run(None, {"x": x})[0]


class Operators(unittest.TestCase):
    def assert_matches_stock(self, model, x, rtol=1e-5, atol=0.0):
        ours = redirect(model)
        self.assertEqual(len(redirected_nodes(ours)), 1)
        np.testing.assert_allclose(run(ours, x), run(model, x), rtol, atol, strict=True)

    def test_every_axis_in_every_opset(self):
        axes = [None, *range(-4, 4)]
        for op, opset, axis in itertools.product(["Softmax", "LogSoftmax"], [11, 12, 13], axes):
            with self.subTest(op=op, opset=opset, axis=axis):
                # Stock LogSoftmax loses the digits of a result near zero.
                atol = 1e-6 if op == "LogSoftmax" else 0
                model = one_node(op, opset, axis=axis)
                self.assert_matches_stock(model, logits((2, 3, 5, 19)), atol=atol)

    def test_lrn(self):
        for attributes in [{"size": 3}, {"size": 7, "alpha": 0.5, "beta": 0.6, "bias": 2.0}]:
            with self.subTest(**attributes):
                self.assert_matches_stock(one_node("LRN", **attributes), logits((2, 11, 5, 7)))

    def test_lrn_of_even_size_and_other_rank(self):
        """Stock ONNX Runtime refuses both. The window of size 2 is a channel and the next."""
        model = redirect(one_node("LRN", size=2, alpha=2.0, beta=1.0))
        y = run(model, np.array([[[1], [2], [3]]], np.float32))
        np.testing.assert_allclose(y.ravel(), [1 / 6, 2 / 14, 3 / 10], 1e-6)

    def test_16_bit_floats(self):
        cases = [("Softmax", {}), ("LogSoftmax", {}), ("LRN", {"size": 5, "alpha": 1.0})]
        types = [(onnx.TensorProto.FLOAT16, 2**-10), (onnx.TensorProto.BFLOAT16, 2**-7)]
        x = np.round(logits((2, 9, 3, 21)))  # exact in both types
        for (op, attributes), (narrow, ulp) in itertools.product(cases, types):
            with self.subTest(op=op, type=narrow):
                nodes = [
                    helper.make_node("Cast", ["x"], ["a"], to=narrow),
                    helper.make_node(op, ["a"], ["b"], **attributes),
                    helper.make_node("Cast", ["b"], ["y"], to=onnx.TensorProto.FLOAT),
                ]
                model = redirect(model_of(nodes))
                self.assertEqual(redirected_nodes(model), [op])
                expected = run(one_node(op, **attributes), x)
                np.testing.assert_allclose(run(model, x), expected, ulp, 1e-6)

    def test_empty_tensor(self):
        self.assert_matches_stock(one_node("Softmax"), logits((0, 5)))

    def test_node_in_a_subgraph(self):
        def branch(op):
            return helper.make_graph([helper.make_node(op, ["x"], [op])], op, [], [value(op)])

        yes = helper.make_tensor("yes", onnx.TensorProto.BOOL, [], [True])
        branches = {"then_branch": branch("Softmax"), "else_branch": branch("Relu")}
        nodes = [
            helper.make_node("Constant", [], ["condition"], value=yes),
            helper.make_node("If", ["condition"], ["y"], **branches),
        ]
        self.assert_matches_stock(model_of(nodes), logits((3, 10)))

    def test_double_is_left_alone(self):
        self.assertEqual(redirected_nodes(redirect(one_node("Softmax", dtype=np.float64))), [])

    def test_threads_give_the_same_bits(self):
        x = logits((2, 64, 56, 56))
        for model in [redirect(one_node("Softmax")), redirect(one_node("LRN", size=5))]:
            np.testing.assert_array_equal(run(model, x, threads=3), run(model, x))

    def test_errors_name_their_cause(self):
        with self.assertRaisesRegex(Exception, "axis 2 is out of range for rank 2"):
            run(redirect(one_node("Softmax", axis=2)), logits((3, 4)))
        for size in [0, -1]:
            with self.assertRaisesRegex(Exception, "normpack: .*(range|limit)"):
                run(redirect(one_node("LRN", size=size)), logits((1, 3, 4, 4)))


class WholeModels(unittest.TestCase):
    def test_every_probability_matches_stock(self):
        for name in models.GRAPHS:
            with self.subTest(name):
                model, inputs = models.load(name)
                expected = models.open_session(model).run(None, inputs)[0]
                model = redirect(model)
                self.assertEqual(redirected_nodes(model), ["LRN", "LRN", "Softmax"])
                found = models.open_session(model).run(None, inputs)[0]
                np.testing.assert_allclose(found, expected, 1e-4)
                # A flat or a saturated output would match whatever LRN did.
                self.assertTrue(10 < expected.max() / expected.min() < 1e20)


if __name__ == "__main__":
    unittest.main()
