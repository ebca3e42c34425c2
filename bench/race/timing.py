"""Contenders taking turns, and the best turn of each."""

import abc
import math
from collections.abc import Callable
from typing import NamedTuple

TURN_NS = 200_000  # long enough that reading the clock does not count
WARM_BELOW_NS = 20_000_000  # a longer call finds nothing of its own in the cache anyway


class Call(abc.ABC):
    """One contender, set up for one workload."""

    implementation = ""
    fallback = False  # the library has only scalar or unfused code for this
    same_job = True  # False where it does a simpler one, whose result cannot be compared

    @abc.abstractmethod
    def time(self, calls: int) -> float:
        """Nanoseconds for all the calls."""

    def fetch(self) -> None:  # noqa: B027
        """Brings the last result to the shared output, where the call does not write there."""

    def release(self) -> None:  # noqa: B027
        """Frees what the library holds for this call."""


class Effort(NamedTuple):
    seconds: float  # for each contender
    least_turns: int


def best_times(
    calls: dict[str, Call], effort: Effort, restore: Callable[[], None] = lambda: None
) -> dict[str, float]:
    """Nanoseconds for one call. Whoever has used the least time takes the next turn."""
    best = {name: call.time(1) for name, call in calls.items()}
    spent = dict.fromkeys(calls, 0.0)
    turns = dict.fromkeys(calls, 0)

    def is_waiting(name: str) -> bool:
        # A peer's scalar code can take a second a call, and does not get all its turns.
        shares = 1 if turns[name] >= effort.least_turns else 10
        return spent[name] < shares * effort.seconds * 1e9

    while waiting := list(filter(is_waiting, calls)):
        name = min(waiting, key=spent.__getitem__)
        restore()
        if best[name] < WARM_BELOW_NS:
            spent[name] += calls[name].time(1)
        count = math.ceil(TURN_NS / max(best[name], 1))
        elapsed = calls[name].time(count)
        # The first estimate is one reading of the clock, too coarse to stand as a result.
        best[name] = min(best[name], elapsed / count) if turns[name] else elapsed / count
        spent[name] += elapsed
        turns[name] += 1
    return best


def less_call_cost(total: float, call_cost: float, copy: float) -> float:
    """A framework's time without its cost of a call.

    Where the two are close their difference is noise, so it is never taken to be below a
    twentieth of the call's cost, or below the time to copy the bytes.
    """
    return min(total, max(total - call_cost, call_cost / 20, copy))
