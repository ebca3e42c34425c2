"""Picks a function's hot loop, and counts the elements of one turn."""

from variants import LANES, Variant

from .control_flow import find_loops
from .disassembly import Function
from .tools import InspectionError
from .tracing import TracedLoop, trace_nest, vector_bytes

NARROW_TYPES = {"f16": 2, "s8": 1, "u8": 1, "bool": 1}  # bf16 ends in f16
GUESSED_TURNS = 16  # of a loop, for each turn of the one around it
LIKE = 0.6  # a main loop does at least this share of the work of its masked remainder


def element_sizes(variant: Variant) -> set[int]:
    values = [str(value) for value in variant.parameters.values()]
    return {4} | {
        size for name, size in NARROW_TYPES.items() if any(v.endswith(name) for v in values)
    }


def steps_in_a_turn(traced: TracedLoop, variant: Variant) -> int:
    """More than 1 if the compiler unrolled the loop further; 0 if it is not the main loop."""
    one_step = {variant.step * size for size in element_sizes(variant)}
    walks = {advance for advance in traced.advances if advance % min(one_step) == 0}
    for steps in 1, 2, 4, 8:
        if walks and walks <= {steps * advance for advance in one_step}:
            return steps
    # Stages that run a step apart cover more of a row, and a step may be spread over several rows.
    covered = [width for width in (*traced.widths, traced.written) if width % min(one_step) == 0]
    return int(bool(walks & one_step) or any(covered))


def elements_in_a_turn(traced: TracedLoop, variant: Variant | None) -> int | None:
    """Without a step to go by, elements are taken to be floats."""
    if variant and (steps := steps_in_a_turn(traced, variant)):
        return steps * variant.step
    return max(traced.advances + traced.widths, default=0) // 4 or None


def ranked_loops(function: Function, variant: Variant | None) -> list[TracedLoop]:
    """The hot loop comes first: of those that advance by the step, the one that does most work."""
    # The usual path of a turn moves the most data. What else vector code can skip is rare, like
    # the end of a run of additions; scalar code branches on values, and rarely gets to skip.
    other = 1 if variant and variant.isa == "scalar" else -1
    whole = LANES[variant.isa] * min(element_sizes(variant)) if variant else 0
    weights = [1000 * count + other for count in vector_bytes(function, whole)]
    loops = list(trace_nest(function, find_loops(function.instructions, weights)))
    if not loops:
        raise InspectionError(f"{function.name} has no loop; use dump to read its code")

    def heat(traced: TracedLoop) -> tuple[bool, int, int]:
        steps = bool(variant and steps_in_a_turn(traced, variant))
        return steps, traced.work * GUESSED_TURNS**traced.depth, traced.depth

    ranked = sorted(loops, key=heat, reverse=True)
    top = ranked[0]
    # A loop that follows a like one and does a little more is its remainder, with masks added.
    hot = next(
        traced
        for traced in loops
        if heat(traced)[0] == heat(top)[0]
        and traced.work >= LIKE * top.work
        and not traced.loop.body > top.loop.body
        and (traced.depth > 0) == (top.depth > 0)
    )
    return [hot, *(traced for traced in ranked if traced is not hot)]
