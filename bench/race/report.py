"""Results as tables, in plain text or Markdown, and as JSON."""

import dataclasses
import json
import math
import re
import statistics
from collections.abc import Callable
from pathlib import Path

from .contenders import BASELINE, COPY, OURS, Field
from .measure import LEAST_FOR_SUBTRACTION, Result
from .workloads import GOALS


@dataclasses.dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def _columns(self) -> list[tuple[list[str], bool]]:
        """The columns that have content, each with whether it holds numbers."""
        columns = (list(column) for column in zip(self.header, *self.rows, strict=True))
        return [
            (column, all(re.fullmatch(r"([\d.e+-]+x?\*?|inf)?", cell) for cell in column[1:]))
            for column in columns
            if any(column[1:])
        ]

    def text(self) -> str:
        padded = []
        for column, numeric in self._columns():
            width = max(map(len, column))
            padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in column])
        lines = ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
        return "\n".join([self.title, *lines])

    def markdown(self) -> str:
        columns = [
            [escape(column[0]), "--:" if numeric else "---", *map(escape, column[1:])]
            for column, numeric in self._columns()
        ]
        lines = (f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
        return "\n".join([escape(self.title), "", *lines])


def escape(text: str) -> str:
    return re.sub(r"([\\*|<\[`])", r"\\\1", text)


def figure(value: float | None) -> str:
    """Three significant digits."""
    if value is None:
        return ""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def times(ratio: float | None, marked: bool = False) -> str:
    return "" if ratio is None else f"{ratio:.2f}x" + "*" * marked


def setting(field: Field) -> dict[str, str]:
    cpu = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = f"{cpu.get('model name')} (family {cpu.get('cpu family')}, model {cpu.get('model')})"
    return {"CPU": name} | {name: field.version(name) for name in field.names if name != COPY}


def setting_table(facts: dict[str, str]) -> Table:
    return Table("Setting", ["part", "version"], [list(fact) for fact in facts.items()])


def legend(unit: str) -> str:
    return f"ns per {unit}; * marks a peer that has only scalar or unfused code for the job"


def times_table(
    title: str, results: list[Result], names: list[str], per_call: bool = False
) -> Table:
    header = [
        "family",
        "workload",
        *names,
        "ratio",
        "vs baseline",
        "over usual",
        "error/bound",
        "onednn chose",
    ]
    rows = []
    for result in results:
        ns = result.ns
        unit = 1 if per_call else result.workload.elements
        cells = [
            figure(ns[name] / unit) + "*" * (name in result.fallbacks) if name in ns else ""
            for name in names
        ]
        rows.append(
            [
                result.workload.family if result.workload.family in GOALS else "",
                str(result.workload),
                *cells,
                times(result.ratio, result.rests_on_fallback),
                times(ns[BASELINE] / ns[OURS] if {BASELINE, OURS} <= ns.keys() else None),
                times(result.slowdown),
                f"{result.errors[OURS]:.2f}" if OURS in result.errors else "",
                result.implementations.get("onednn", ""),
            ]
        )
    return Table(title, header, rows)


def by_family(results: list[Result]) -> dict[str, list[Result]]:
    """Only the results that have a ratio."""
    families: dict[str, list[Result]] = {}
    for result in results:
        if result.ratio:
            families.setdefault(result.workload.family, []).append(result)
    return families


def mean_ratio(results: list[Result]) -> float | None:
    ratios = [result.ratio for result in results if result.ratio]
    return statistics.geometric_mean(ratios) if ratios else None


def family_table(results: list[Result], with_goals: bool) -> Table:
    header = ["family", "mean", "without *", "least", "floor", "target", "verdict"]
    rows = []
    for family, members in by_family(results).items():
        mean = mean_ratio(members) or 0
        ratios = [member.ratio or 0 for member in members]
        sound = [member for member in members if not member.rests_on_fallback]
        marked = len(sound) < len(members)
        row = [family, times(mean, marked), times(mean_ratio(sound) if marked else None)]
        row.append(times(min(ratios)))
        if goal := GOALS.get(family) if with_goals else None:
            below = sum(ratio < goal.floor for ratio in ratios)
            verdict = f"{below} of {len(ratios)} below the floor" if below else "floor met"
            if goal.target:
                reached = min(ratios) if goal.target_on_each_shape else mean
                verdict += ", target for each shape" if goal.target_on_each_shape else ", target"
                verdict += " met" if reached >= goal.target else " missed"
            if goal.most_over_usual:
                worst = max(member.slowdown or 1 for member in members)
                verdict += (
                    f"; up to {times(worst)} the usual, for a goal of {goal.most_over_usual}x"
                )
            row += [f"{goal.floor:g}x", f"{goal.target:g}x" if goal.target else "", verdict]
        rows.append(row + [""] * (len(header) - len(row)))
    return Table("The fastest peer's time over ours: geometric mean by family", header, rows)


def worst_tables(results: list[Result], names: list[str], count: int) -> list[Table]:
    """The map: where a peer comes closest, and where data or shape cost us most."""

    def over_copy(result: Result) -> float | None:
        alone = not result.fastest_peer and result.workload.elements >= LEAST_FOR_SUBTRACTION
        return result.ns[OURS] / result.ns[COPY] if alone and OURS in result.ns else None

    rankings: dict[str, Callable[[Result], float | None]] = {
        "Least ratio to the fastest peer": lambda result: result.ratio and 1 / result.ratio,
        "Most time over the usual data": lambda result: result.slowdown,
        "Most time over memcpy, where no peer ran": over_copy,
    }
    tables = []
    for title, badness in rankings.items():
        ranked = sorted(filter(badness, results), key=lambda r: badness(r) or 0, reverse=True)
        tables.append(times_table(f"{title}: {legend('element')}", ranked[:count], names))
    rows = []
    for op in dict.fromkeys(result.workload.op for result in results):
        members = [result for result in results if result.workload.op == op]
        behind = sum((member.ratio or 1) < 1 for member in members)
        costly = sum((member.slowdown or 1) > 1.5 for member in members)
        rows.append([op, str(len(members)), str(behind), str(costly)])
    header = ["operator", "workloads", "behind a peer", "over 1.5x the usual data"]
    return [*tables, Table("Counts", header, rows)]


def as_json(facts: dict[str, str], results: list[Result]) -> str:
    records = [
        dataclasses.asdict(result)
        | {
            "workload": str(result.workload),
            "family": result.workload.family,
            "elements": result.workload.elements,
            # JSON has no infinity.
            "errors": {n: e if math.isfinite(e) else None for n, e in result.errors.items()},
            "fastest_peer": result.fastest_peer,
            "ratio": result.ratio,
        }
        for result in results
    ]
    means = {family: mean_ratio(members) for family, members in by_family(results).items()}
    return json.dumps({"setting": facts, "results": records, "families": means}, indent=1) + "\n"
