"""One workload's race, and its result."""

import dataclasses
import functools

from .contenders import BASELINE, COPY, OURS, Field
from .tensors import Tensors
from .timing import Call, Effort, best_times, less_call_cost
from .workloads import Workload


@dataclasses.dataclass
class Result:
    workload: Workload
    ns: dict[str, float] = dataclasses.field(default_factory=dict)  # for one call
    implementations: dict[str, str] = dataclasses.field(default_factory=dict)
    fallbacks: list[str] = dataclasses.field(default_factory=list)
    errors: dict[str, float] = dataclasses.field(default_factory=dict)  # as shares of our bound
    faults: list[str] = dataclasses.field(default_factory=list)
    usual_ns: float | None = None  # our time for the same shape with the usual data or parameters

    @property
    def fastest_peer(self) -> str | None:
        peers = self.ns.keys() - {OURS, BASELINE, COPY}
        return min(peers, key=self.ns.__getitem__, default=None)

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
    subtract_call_cost: bool = True

    def __post_init__(self) -> None:
        self._call_cost = functools.cache(self._time_one_element)

    def _time_one_element(self, name: str, workload: Workload) -> float:
        call = self.field.prepare(name, workload, Tensors(workload))
        return best_times({name: call}, Effort(0.02, 3))[name] if call else 0

    def _less_call_costs(self, workload: Workload, ns: dict[str, float]) -> None:
        o = workload.options
        unit = Workload(workload.peer_op, workload.form, (1,) * len(workload.shape))
        unit = unit.with_options(type=o.type, train=o.train)
        for name in ns.keys() & self.field.frameworks:
            ns[name] = less_call_cost(ns[name], self._call_cost(name, unit), ns.get(COPY, 0))

    def run(self, workload: Workload, usual: Workload | None = None) -> Result:
        """`usual` is a second workload, which normpack alone runs in turn with this one."""
        tensors = Tensors(workload)
        prepared = {name: self.field.prepare(name, workload, tensors) for name in self.field.names}
        calls: dict[str, Call] = {name: call for name, call in prepared.items() if call}
        result = Result(workload)
        result.implementations = {n: c.implementation for n, c in calls.items() if c.implementation}
        result.fallbacks = [name for name, call in calls.items() if call.fallback]
        if OURS in prepared and OURS not in calls:
            result.faults.append(f"{OURS} refuses this workload")
        try:
            if self.check:
                from .check import check  # imports PyTorch

                result.errors, faults = check(workload, tensors, calls)
                result.faults += faults
            if self.effort:
                self._time(result, calls, tensors, usual, self.effort)
        except RuntimeError as error:
            result.faults.append(str(error))
        return result

    def _time(
        self,
        result: Result,
        calls: dict[str, Call],
        tensors: Tensors,
        usual: Workload | None,
        effort: Effort,
    ) -> None:
        buffers = [tensors]
        if usual and usual != result.workload and OURS in calls:
            buffers.append(Tensors(usual))
            if call := self.field.prepare(OURS, usual, buffers[1]):
                calls = {**calls, "usual": call}

        def restore() -> None:
            for buffer in buffers:
                buffer.restore()

        result.ns = best_times(calls, effort, restore)
        result.usual_ns = result.ns.pop("usual", None)
        if self.subtract_call_cost:
            self._less_call_costs(result.workload, result.ns)
