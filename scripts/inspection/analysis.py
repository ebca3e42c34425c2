"""All that is known of one function's hot loop on one CPU."""

from dataclasses import dataclass

from variants import Variant

from .disassembly import Function
from .hot_loop import elements_in_a_turn, ranked_loops
from .kernels import variants_by_name
from .pipeline import Prediction, predict
from .tools import InspectionError
from .tracing import TracedLoop


@dataclass(frozen=True)
class Analysis:
    function: Function
    variant: Variant | None  # None for a user's own function
    cpu: str
    hot: TracedLoop
    others: list[TracedLoop]
    prediction: Prediction

    @property
    def elements(self) -> int | None:
        return elements_in_a_turn(self.hot, self.variant)

    @property
    def cycles_per_element(self) -> float | None:
        if not self.elements or self.hot.loop.runs_inner_loop:  # whose turns are not known
            return None
        return self.prediction.cycles / self.elements

    def spills(self, vector: bool, store: bool) -> int:
        return sum((spill.vector, spill.store) == (vector, store) for spill in self.hot.spills)


def analyze_function(function: Function, cpu: str, address: int | None = None) -> Analysis:
    """`address` picks a loop other than the hot one."""
    variant = variants_by_name().get(function.name)
    loops = ranked_loops(function, variant)
    hot = next((traced for traced in loops if address in (None, traced.loop.address)), None)
    if not hot:
        starts = ", ".join(hex(traced.loop.address) for traced in loops)
        raise InspectionError(f"no loop of {function.name} starts there; pass one of {starts}")
    loops.remove(hot)
    prediction = predict(hot.loop.path, function.target, cpu)
    return Analysis(function, variant, cpu, hot, loops, prediction)
