"""The command line, which scripts/race.sh starts inside the peers' environment."""

import argparse
import dataclasses
import os
import re
import sys
from pathlib import Path

from . import chart, random_workloads, report, wasm_field, workloads
from .contenders import BASELINE, CAPPABLE, CAPS, COPY, OURS, PEERS, Field, NativeField
from .measure import Race, Result
from .report import Table
from .timing import Effort
from .workloads import Workload

FULL = Effort(seconds=0.1, least_turns=5)
QUICK = Effort(seconds=0.02, least_turns=2)
MAP = Effort(seconds=0.003, least_turns=3)

LATENCY = ("softmax f32 1x10x1", "log_softmax f32 1x10x1", "lrn nchw 1x10x1x1")

# 4 MB or so of buffers: past one core's L2, well inside a last-level cache.
THREADED = (
    "softmax f32 32768x16x1",
    "softmax f32 1024x512x1",
    "softmax f32 1x524288x1",
    "softmax f32 1x64x8192",
    "softmax f32 1x65536x8",
    "softmax f16 1024x1024x1",
    "softmax u8 1024x1024x1",
    "log_softmax f32 512x1000x1",
    "logsumexp f32 1024x1000x1",
    "softmax_backward f32 512x1000x1",
    "log_softmax_backward f32 512x1000x1",
    "attention f32 2048x512x1 queries=512 causal",
    "step f32 1024x512x1",
    "apply f32 1024x512x1",
    "lrn nchw 1x192x56x56",
    "lrn nhwc 1x192x56x56",
    "lrn nchw8c 1x192x56x56 within size=3",
    "lrn_backward nchw8c 1x96x55x55",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/race.sh", description="Times normpack against its peers.", allow_abbrev=False
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="a family, an operator, or a regex")
    add(
        "--shape",
        action="append",
        default=[],
        metavar="'OP FORM SHAPE [NOTE...]'",
        help="a workload of your own, such as 'softmax f32 100x77x1 inplace'; may be repeated",
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--latency", action="store_true", help="one 10-element call, with nothing subtracted")
    mode("--threads", type=int, metavar="N", help="normpack on N threads against one")
    mode("--map", action="store_true", help="hundreds of random workloads, the worst first")
    mode("--wasm", action="store_true", help="WebAssembly under Node.js, against npm's peers")
    add("--seed", type=int, default=0, help="of the map")
    add("--worst", type=int, default=20, metavar="N", help="rows in each of the map's tables")
    add("--part", default="1/1", metavar="I/N", help="run every Nth workload, from the Ith")
    depth = parser.add_mutually_exclusive_group().add_argument
    depth("--quick", action="store_true", help="a fifth of the time, and no check of the results")
    depth("--no-check", action="store_true", help="time only")
    depth("--check-only", action="store_true", help="time nothing")
    add("--only", metavar="NAME,...", help="the contenders, as the table names them")
    add("--ours-only", dest="only", action="store_const", const=OURS, help=f"--only {OURS}")
    add(
        "--isa",
        default=os.environ.get("NORMPACK_MAX_ISA") or None,
        help="cap both sides, leaving out the peers that have no cap (default: NORMPACK_MAX_ISA)",
    )
    add("--library", type=Path, metavar="SO", help="race this libnormpack.so, and build none")
    add("--baseline", type=Path, metavar="SO", help="a second libnormpack.so to compare with")
    for name in ("json", "markdown", "svg"):
        add(f"--{name}", type=Path, metavar="FILE", help=f"also write the results as {name}")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def choose_workloads(args: argparse.Namespace) -> list[Workload]:
    if args.latency:
        known = [Workload.parse(text, "latency") for text in LATENCY]
    elif args.threads:
        known = [Workload.parse(text, "threads") for text in THREADED]
    elif args.map:
        known = random_workloads.generate(args.seed)
    else:
        known = [w for w in workloads.listed() if not args.wasm or wasm_field.supports(w)]
    chosen = workloads.select(known, args.patterns) if args.patterns or not args.shape else []
    chosen += [Workload.parse(text) for text in args.shape]
    part = re.fullmatch(r"(\d+)/(\d+)", args.part)
    if not part or not 1 <= int(part[1]) <= int(part[2]):
        raise ValueError(f"--part {args.part!r} is not I/N with I from 1 to N")
    return chosen[int(part[1]) - 1 :: int(part[2])]


def choose_field(args: argparse.Namespace) -> Field:
    known = [OURS, *(wasm_field.PACKAGES if args.wasm else PEERS)]
    names = [OURS, *CAPPABLE] if args.isa in CAPS and not args.wasm else known
    if args.only:
        names = args.only.split(",")
        if unknown := set(names) - set(known):
            raise ValueError(f"no contender {unknown.pop()!r}; there are {', '.join(known)}")
    libraries = {OURS: args.library.resolve(strict=True)}
    if args.baseline:
        libraries[BASELINE] = args.baseline.resolve(strict=True)
        names.insert(1, BASELINE)
    if args.wasm:
        return wasm_field.WasmField(names, args.build / "npm", libraries)
    # Another library's idle pool would spin beside ours.
    names = [OURS] if args.threads else [*names, COPY]
    return NativeField(names, args.build / "drivers", libraries, args.isa)


def our_time(result: Result) -> float:
    return result.ns.get(OURS, 0)


def race_threads(race: Race, chosen: list[Workload], count: int) -> tuple[list[Result], Table]:
    """No pool exists while one thread is timed. The two alternate, so that drift hits both."""
    assert isinstance(race.field, NativeField)
    threaded = dataclasses.replace(race, field=dataclasses.replace(race.field, threads=count))
    results, rows = [], []
    for workload in chosen:
        rounds = [side.run(workload) for _ in range(2) for side in (race, threaded)]
        one, many = min(rounds[::2], key=our_time), min(rounds[1::2], key=our_time)
        many.usual_ns = one.ns.get(OURS)
        many.faults = sorted({fault for result in rounds for fault in result.faults})
        results.append(many)
        if many.slowdown:
            cells = [report.figure(result.ns[OURS] / workload.elements) for result in (one, many)]
            rows.append([str(workload), *cells, report.times(1 / many.slowdown)])
    header = ["workload", "1 thread", f"{count} threads", "speed-up"]
    return results, Table("ns per element, on pthreadpool", header, rows)


def usual(workload: Workload) -> Workload | None:
    """Any LRN should cost little more than the one that every library tunes for."""
    if workload.family == "lrn-any":
        return workload.with_options(size=5, beta=0.75)
    return workload.with_options(data="normal") if workload.family == "custom" else None


def run(args: argparse.Namespace, field: Field) -> tuple[list[Result], list[Table]]:
    chosen = choose_workloads(args)
    effort = None if args.check_only else MAP if args.map else QUICK if args.quick else FULL
    race = Race(field, effort, check=not (args.quick or args.no_check))
    if args.threads:
        results, table = race_threads(race, chosen, args.threads)
        return results, [table]
    if args.map:
        results = [race.run(w, w.with_options(data="normal")) for w in chosen]
        return results, report.worst_tables(results, field.names, args.worst)
    results = [race.run(workload, usual(workload)) for workload in chosen]
    if args.latency:
        return results, [report.times_table(report.legend("call"), results, field.names, True)]
    return results, [
        report.times_table(report.legend("element"), results, field.names),
        report.family_table(results, with_goals=args.isa not in CAPS and not args.wasm),
    ]


def main() -> int:
    args = parse_arguments()
    try:
        if args.threads is not None and args.threads < 2:
            raise ValueError("--threads needs at least 2")
        if not args.threads:  # before Node.js starts, so that it inherits the core
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        field = choose_field(args)
        results, tables = run(args, field)
        facts = report.setting(field)
        tables = [table for table in (report.setting_table(facts), *tables) if table.rows]
        print("\n\n".join(table.text() for table in tables))
        if args.json:
            args.json.write_text(report.as_json(facts, results))
        if args.markdown:
            args.markdown.write_text("\n\n".join(table.markdown() for table in tables) + "\n")
        if args.svg:
            args.svg.write_text(chart.draw(results))
    except (ValueError, OSError, RuntimeError, re.error) as error:
        print(f"race: {error}", file=sys.stderr)
        return 2
    faults = [f"{result.workload}: {fault}" for result in results for fault in result.faults]
    for fault in faults:
        print(f"race: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
