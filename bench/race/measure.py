"""One workload's race, and its result."""

import contextlib
import dataclasses

from .contenders import BASELINE, COPY, OURS, Field
from .tensors import Tensors
from .timing import Call, Effort, best_times, less_call_cost
from .workloads import Workload

# With fewer elements a call is nearly all overhead, and whole calls are compared.
LEAST_FOR_SUBTRACTION = 1000


@dataclasses.dataclass
class Result:
    workload: Workload
    ns: dict[str, float] = dataclasses.field(default_factory=dict)  # for one call
    subtracted_ns: dict[str, float] = dataclasses.field(default_factory=dict)
    implementations: dict[str, str] = dataclasses.field(default_factory=dict)
    fallbacks: list[str] = dataclasses.field(default_factory=list)
    errors: dict[str, float] = dataclasses.field(default_factory=dict)  # as shares of our bound
    faults: list[str] = dataclasses.field(default_factory=list)
    usual_ns: float | None = None  # ours, with the usual data or parameters or on one thread

    @property
    def fastest_peer(self) -> str | None:
        peers = self.ns.keys() - {OURS, BASELINE, COPY}
        return min(peers, key=self.ns.__getitem__) if peers else None

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.ns[peer] / self.ns[OURS] if peer and OURS in self.ns else None

    @property
    def rests_on_fallback(self) -> bool:
        return self.fastest_peer in self.fallbacks

    @property
    def slowdown(self) -> float | None:
        return self.ns[OURS] / self.usual_ns if self.usual_ns else None


@dataclasses.dataclass
class Race:
    field: Field
    effort: Effort | None  # None to time nothing
    check: bool

    def run(self, workload: Workload, usual: Workload | None = None) -> Result:
        """`usual` is a second workload, which normpack alone runs in turn with this one."""
        result = Result(workload)
        try:
            with contextlib.ExitStack() as self._cleanup:
                self._run(result, usual)
        except RuntimeError as error:
            result.faults.append(str(error))
        return result

    def _own(self, calls: dict[str, Call | None]) -> dict[str, Call]:
        present = {name: call for name, call in calls.items() if call}
        for call in present.values():
            self._cleanup.callback(call.release)
        return present

    def _run(self, result: Result, usual: Workload | None) -> None:
        workload, field = result.workload, self.field
        tensors = Tensors(workload)
        calls = self._own({name: field.prepare(name, workload, tensors) for name in field.names})
        result.implementations = {n: c.implementation for n, c in calls.items() if c.implementation}
        result.fallbacks = [name for name, call in calls.items() if call.fallback]
        if OURS in field.names and OURS not in calls:
            result.faults.append(f"{OURS} did not take this workload")
        if self.check:
            from .check import check  # imports PyTorch

            result.errors, faults = check(workload, tensors, calls)
            result.faults += faults
        if not self.effort:
            return

        others: dict[str, Call | None] = {}
        if workload.elements >= LEAST_FOR_SUBTRACTION:
            others = {f"{name} call": field.call_cost(name, workload, tensors) for name in calls}
        if usual and usual != workload and OURS in calls:
            others["usual"] = field.prepare(OURS, usual, Tensors(usual))
        ns = best_times(calls | self._own(others), self.effort, tensors.restore)
        result.usual_ns = ns.get("usual")
        for name in calls:
            result.ns[name] = less_call_cost(ns[name], ns.get(f"{name} call", 0), ns.get(COPY, 0))
            result.subtracted_ns[name] = ns[name] - result.ns[name]
