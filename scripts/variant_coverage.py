#!/usr/bin/python3
"""Prints how many variants each test stage built, ran and skipped, from googletest's reports."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

from variants import LANES, load_variants


def variants_run(report: Path) -> set[str]:
    """A checker's case is named after its variant, as in FindsTheMaximum/npk_f32_rmax_..."""
    suites = json.loads(report.read_text(encoding="utf-8"))["testsuites"]
    cases = (case for suite in suites for case in suite["testsuite"])
    return {case["name"].rpartition("/")[2] for case in cases if case["result"] == "COMPLETED"}


def variants_built(library: Path) -> set[str]:
    """An archive's index holds its symbols as plain text, whatever the target."""
    return {name.decode() for name in re.findall(rb"(npk_\w+)\0", library.read_bytes())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, help="holds each stage's STAGE.json and STAGE.a")
    parser.add_argument("--require-all", action="store_true", help="fail if a variant ran nowhere")
    arguments = parser.parse_args()

    stages = {
        report.stem: (variants_built(report.with_suffix(".a")), variants_run(report))
        for report in sorted(arguments.reports.glob("*.json"))
    }
    listed_by_isa = defaultdict(set)
    for variant in load_variants():
        listed_by_isa[variant.isa].add(variant.name)

    row = "{:<17}{:<14}{:>7}{:>7}{:>7}{:>9}".format
    print(row("instruction set", "stage", "listed", "built", "run", "skipped"))
    for isa in LANES:
        listed = listed_by_isa[isa]
        for stage, (built, run) in stages.items():
            if listed & built:
                counts = map(len, (listed, listed & built, listed & run, listed & built - run))
                print(row(isa, stage, *counts))

    everything = set().union(*listed_by_isa.values())
    missed = everything.difference(*(run for _, run in stages.values()))
    print(f"{len(everything - missed)} of {len(everything)} variants ran")
    if missed and arguments.require_all:
        raise SystemExit("These ran nowhere:\n  " + "\n  ".join(sorted(missed)))


if __name__ == "__main__":
    main()
