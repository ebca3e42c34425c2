"""Prints analyses: one in full, several as a ranking, or as JSON."""

import os
from collections.abc import Sequence
from dataclasses import asdict

from .analysis import Analysis
from .control_flow import DESTINATION
from .targets import BORROWED_MODELS


def print_table(rows: Sequence[Sequence[str]], alignments: str) -> None:
    """`alignments` has a < or a > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignments, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


def number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def model_name(cpu: str) -> str:
    borrowed = BORROWED_MODELS.get(cpu)
    return f"{cpu}, for which LLVM 19 uses its model of {borrowed}" if borrowed else cpu


def describe_spills(analysis: Analysis) -> str:
    count = analysis.spills
    kinds = [
        f"{count(vector, store=True)} stores and {count(vector, store=False)} loads of {kind}"
        for vector, kind in ((True, "vectors"), (False, "integers"))
        if any(spill.vector == vector for spill in analysis.hot.spills)
    ]
    return ", ".join(kinds) + ", marked S" if kinds else "none"


def print_summary(analysis: Analysis) -> None:
    prediction, loop = analysis.prediction, analysis.hot.loop
    extent = f"at {loop.address:#x}, {len(loop.path)} instructions"
    if analysis.elements:
        extent += f", {analysis.elements} elements an iteration"
    if len(loop.body) > len(loop.path):
        extent += f"; {len(loop.body) - len(loop.path)} more that it can skip are not counted"
    if loop.runs_inner_loop:
        extent += "; an inner loop counts once"
    throughput = f"{prediction.cycles:.2f} cycles an iteration"
    if analysis.cycles_per_element:
        throughput += f", {analysis.cycles_per_element:.3f} an element"
    bounds = f"front end {prediction.front_end_bound:.2f}, ports {prediction.port_bound:.2f}"
    others = (f"{other.loop.address:#x} ({len(other.loop.path)})" for other in analysis.others)
    rows = [
        ("Kernel", analysis.function.name),
        ("CPU", model_name(analysis.cpu)),
        ("Hot loop", extent),
        ("Other loops", ", ".join(others) or "none"),
        ("Block throughput", throughput),
        ("Micro-ops", f"{prediction.micro_ops}, dispatched {prediction.dispatch_width} a cycle"),
        ("Bottleneck", f"{prediction.bottleneck} (bounds in cycles: {bounds})"),
        ("Spills", describe_spills(analysis)),
    ]
    print_table(rows, "<<")


def print_details(analysis: Analysis) -> None:
    print_summary(analysis)
    prediction = analysis.prediction
    resources = list(prediction.pressure)
    prefix = os.path.commonprefix(resources) if len(resources) > 1 else ""

    def cells(pressure: dict[str, float]) -> list[str]:
        return [number(pressure.get(resource), 2) for resource in resources]

    print(f"\nResource pressure, in cycles ({prefix}*)")
    rows = [
        ["uops", *(resource.removeprefix(prefix) for resource in resources), "", ""],
        [str(prediction.micro_ops), *cells(prediction.pressure), "", "each iteration"],
    ]
    spilling = {spill.instruction for spill in analysis.hot.spills}
    for instruction, cost in zip(analysis.hot.loop.path, prediction.costs, strict=True):
        mark = "S" if instruction.address in spilling else ""
        text = DESTINATION.sub(r"0x\1", str(instruction))
        rows.append([str(cost.micro_ops), *cells(cost.pressure), mark, text])
    print_table(rows, ">" * (len(resources) + 2) + "<")


def print_ranking(analyses: list[Analysis]) -> None:
    print(f"On {model_name(analyses[0].cpu)}; * is selected. Spills are of vectors, stores+loads.")
    rows = [["cycles/element", "/iteration", "uops", "spills", "", "kernel", "bottleneck"]]
    for analysis in analyses:
        spills = analysis.spills(vector=True, store=True), analysis.spills(vector=True, store=False)
        rows.append(
            [
                number(analysis.cycles_per_element, 3),
                number(analysis.prediction.cycles, 2),
                str(analysis.prediction.micro_ops),
                f"{spills[0]}+{spills[1]}" if any(spills) else "-",
                "*" if analysis.variant and analysis.variant.selected else "",
                analysis.function.name,
                analysis.prediction.bottleneck,
            ]
        )
    print_table(rows, ">>>>><<")


def as_json(analysis: Analysis) -> dict[str, object]:
    prediction = analysis.prediction
    spilling = {spill.instruction for spill in analysis.hot.spills}
    return {
        "kernel": analysis.function.name,
        "selected": bool(analysis.variant and analysis.variant.selected),
        "target": analysis.function.target.name,
        "cpu": analysis.cpu,
        "model": BORROWED_MODELS.get(analysis.cpu, analysis.cpu),
        "loop": analysis.hot.loop.address,
        "other_loops": [other.loop.address for other in analysis.others],
        "elements_per_iteration": analysis.elements,
        "cycles_per_iteration": prediction.cycles,
        "cycles_per_element": analysis.cycles_per_element,
        "micro_ops": prediction.micro_ops,
        "bottleneck": prediction.bottleneck,
        "front_end_bound": prediction.front_end_bound,
        "port_bound": prediction.port_bound,
        "pressure": prediction.pressure,
        "spills": {
            f"{kind}_{direction}": analysis.spills(kind == "vector", direction == "stores")
            for kind in ("vector", "integer")
            for direction in ("stores", "loads")
        },
        "instructions": [
            {"address": i.address, "text": str(i), "spill": i.address in spilling, **asdict(cost)}
            for i, cost in zip(analysis.hot.loop.path, prediction.costs, strict=True)
        ],
    }
