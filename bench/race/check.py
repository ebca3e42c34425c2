"""Are the results right? Ours must keep its bounds; a peer's must show that it did the job."""

import numpy as np

from .contenders import BASELINE, COPY, OURS
from .reference import expect
from .tensors import Array, Tensors
from .timing import Call
from .workloads import GOALS, Workload

# Peers promise no bound, and lose this much of the largest value on long rows or in 16 bits.
PEER_TOLERANCE = 0.05
# In our bounds. Its NCHW kernel's error grows along the channels, to about 3 at the 256th.
ONEDNN_LRN_TOLERANCE = 10


def distance(actual: Array, expected: Array, unit: Array | float) -> float:
    """The largest difference in units. A NaN is infinitely far, and equal infinities agree."""
    with np.errstate(invalid="ignore"):
        worst = float(np.max(np.abs(actual - expected) / unit, where=actual != expected, initial=0))
    return np.inf if np.isnan(worst) else worst


def output(call: Call, tensors: Tensors) -> Array:
    tensors.y.memory.view(np.uint8)[:] = 0xFF  # NaN in each float type
    tensors.restore()
    call.time(1)
    call.fetch()
    return tensors.y.read()


def check(
    workload: Workload, tensors: Tensors, calls: dict[str, Call]
) -> tuple[dict[str, float], list[str]]:
    """Each contender's worst error as a share of our bound, and what is wrong."""
    tensors.restore()
    value, bound = expect(workload, tensors)
    loose = PEER_TOLERANCE * np.max(np.abs(value), where=np.isfinite(value), initial=1) + 2 * bound
    errors, faults, outputs = {}, [], {}
    # Away from the listed workloads the peers have faults of their own, which `errors` shows.
    trust_peers = workload.family in GOALS
    for name, call in calls.items():
        if name == COPY or not call.same_job:
            continue
        actual = output(call, tensors)
        errors[name] = distance(actual, value, bound)
        if name in (OURS, BASELINE):
            if errors[name] > 1:
                faults.append(f"{name}'s error is {errors[name]:.3g} times its bound")
        elif trust_peers and distance(actual, value, loose) > 1:
            faults.append(f"{name} computed something else")
        if workload.is_lrn and trust_peers:
            outputs[name] = actual
    if {OURS, "onednn"} <= outputs.keys():
        apart = distance(outputs[OURS], outputs["onednn"], bound)
        if apart > ONEDNN_LRN_TOLERANCE:
            faults.append(f"{OURS} and onednn differ by {apart:.3g} times the bound")
    return errors, faults
