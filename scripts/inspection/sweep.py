"""The sweep command."""

import os
import sys
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from variants import Variant

from .analyze import analyze_all
from .building import BUILD, build_sweep
from .chart import draw
from .disassembly import disassemble
from .kernels import matching_variants, variants_by_name
from .report import model_name, number, print_table
from .targets import HOST, TARGETS, WASM, Target, cannot_analyze, host_cpu, target_of_cpu
from .timing import Timing, time_groups
from .tools import CHECKOUT, InspectionError, find_tool


def target_to_time(variants: list[Variant], asked: Target | None) -> Target:
    for target in HOST, WASM:
        if asked in (None, target) and any(variant.isa in target.isas for variant in variants):
            return target
    raise InspectionError(
        f"this {HOST.name} host cannot time those kernels, and an emulator's times mean nothing; "
        "use analyze with --cpu"
    )


def rival_groups(variants: list[Variant]) -> list[list[Variant]]:
    """Variants that do the same job. Each one's selected sibling joins it, for comparison."""
    names = {variant.name for variant in variants}
    jobs = {(variant.kind, variant.slot, variant.isa) for variant in variants}
    groups = defaultdict(list)
    for v in variants_by_name().values():
        if v.name in names or (v.selected and (v.kind, v.slot, v.isa) in jobs):
            groups[v.kind, v.slot].append(v)
    return list(groups.values())


def predictions(program: Path, groups: list[list[Timing]], cpu: str) -> dict[str, float | None]:
    """For the very code that was timed. The timings stand without them."""
    names = {timing.variant.name for timings in groups for timing in timings}
    try:
        analyses = analyze_all(disassemble(program, names), cpu)
    except InspectionError as error:
        print(f"No predictions: {error}", file=sys.stderr)
        return {}
    return {analysis.function.name: analysis.cycles_per_element for analysis in analyses}


def verdict(timing: Timing, ranked: list[Timing]) -> str:
    if not timing.variant.selected:
        return ""
    isa = timing.variant.isa
    best = next(rival for rival in ranked if rival.variant.isa == isa)
    behind = best.elements_per_second / timing.elements_per_second - 1
    standing = "the best" if best is timing else f"{behind:.1%} behind the best"
    return f"<- {'dispatch selects' if timing.dispatched else 'selected'}: {standing} of {isa}"


def print_ranking(timings: list[Timing], predicted: dict[str, float | None]) -> None:
    for size in sorted({timing.size for timing in timings}):
        ranked = [timing for timing in timings if timing.size == size]
        ranked.sort(key=lambda timing: -timing.elements_per_second)
        print(f"\n{ranked[0].variant.kind}, {size} elements")
        rows = [["ns/element", "GB/s", "cycles/element", "predicted", "variant", ""]]
        rows += [
            [
                number(1e9 / timing.elements_per_second, 4),
                number(timing.bytes_per_second / 1e9, 1),
                number(timing.cycles_per_element, 3),
                number(predicted.get(timing.variant.name), 3),
                timing.variant.name.partition("__")[2],
                verdict(timing, ranked),
            ]
            for timing in ranked
        ]
        print_table(rows, ">>>><<")


def sweep(options: Namespace) -> None:
    variants = matching_variants(options.pattern)
    target = target_to_time(variants, TARGETS.get(options.target))
    cpu = None if target is WASM else options.cpu or host_cpu()
    if cpu and target_of_cpu(cpu, target) is not target:
        raise cannot_analyze(target, cpu)
    options.svg.parent.mkdir(parents=True, exist_ok=True)

    command = []
    if target is WASM:
        node = find_tool("node", os.fspath(BUILD / "tools/bin/node"), "node")
        # Without Liftoff, V8 optimizes every function before its first call.
        command = [
            node,
            "--no-warnings",
            "--no-liftoff",
            os.fspath(CHECKOUT / "scripts/run_wasi.mjs"),
        ]
    program = (options.program or build_sweep(target, options.compiler)).absolute()
    rivals = rival_groups([variant for variant in variants if variant.isa in target.isas])
    groups = time_groups([*command, os.fspath(program)], rivals, options)
    if not groups:
        raise InspectionError("this CPU can run none of those kernels; use analyze with --cpu")

    timed = {timing.variant.name for timings in groups for timing in timings}
    if untimed := sorted({variant.isa for variant in variants if variant.name not in timed}):
        print(f"Not timed here: variants for {', '.join(untimed)}.")
    title = f"{options.data}, output {'reused' if options.reuse_output else 'rotated'}"
    print(f"Data: {title}." + (f" Predictions are for {model_name(cpu)}." if cpu else ""))
    predicted = predictions(program, groups, cpu) if cpu else {}
    for timings in groups:
        print_ranking(timings, predicted)
    draw(groups, title, options.svg)
    print(f"\nChart: {options.svg}")
