"""The parts of the peer race that decide what a figure means, and need no peer."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))

from race import random_workloads, workloads
from race.timing import Call, Effort, best_times, less_call_cost
from race.workloads import Workload


def test_every_listed_family_has_a_goal():
    assert {workload.family for workload in workloads.listed()} == set(workloads.GOALS)


def test_a_family_name_is_not_a_regex():
    assert {w.family for w in workloads.select(workloads.listed(), ["lrn"])} == {"lrn"}


@pytest.mark.parametrize("seed", range(20))
def test_a_printed_workload_parses_to_itself(seed):
    for workload in random_workloads.generate(seed):
        assert Workload.parse(str(workload), workload.family) == workload


def test_the_map_has_every_operator_type_and_layout():
    generated = random_workloads.generate(0)
    assert {w.op for w in generated} == set(workloads.OPS)
    assert {w.type for w in generated if w.op == "softmax"} == {"f32", "f16", "bf16", "s8", "u8"}
    assert len({(w.op, w.form, w.type) for w in generated if w.is_lrn}) == 2 * 4 * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("softmax f32", "expected OP FORM SHAPE"),
        ("softmax f64 1x2x3", "form 'f64'"),
        ("softmax f32 1x2", "a shape is"),
        ("softmax f32 1x2x3 sideways", "unknown note 'sideways'"),
        ("softmax f32 4x8x1 stride=7", "shorter than a row"),
        ("lrn nchw 1x2x3x4 size=4", "must be odd"),
    ],
)
def test_a_bad_workload_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Workload.parse(text)


def test_subtracting_a_call_cost_has_a_floor():
    assert less_call_cost(5000, 1000, copy=100) == 4000
    assert less_call_cost(1010, 1000, copy=10) == 50
    assert less_call_cost(1010, 1000, copy=300) == 300
    assert less_call_cost(200, 0, copy=300) == 200


class Scripted(Call):
    """Takes `ns` a call, and three times that in every second turn."""

    def __init__(self, ns, log):
        self.ns, self.log, self.turns = ns, log, 0

    def time(self, calls):
        if calls > 1:
            self.turns += 1
            self.log.append(self.ns)
        return calls * self.ns * (3 if self.turns % 2 else 1)


def test_contenders_take_turns_and_keep_their_best():
    log = []
    calls = {"fast": Scripted(100, log), "slow": Scripted(400, log)}
    assert best_times(calls, Effort(0.01, 2)) == {"fast": 100, "slow": 400}
    assert all(len(set(log[i : i + 4])) == 2 for i in range(len(log) - 4))
