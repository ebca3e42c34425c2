"""Runs the Google Benchmark sweep, behind a progress bar."""

import json
import re
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from tqdm import tqdm
from variants import Variant

from .tools import InspectionError, run


@dataclass(frozen=True)
class Timing:
    variant: Variant
    size: int
    elements_per_second: float
    bytes_per_second: float
    cpu_hz: float
    dispatched: bool  # selected, and of the instruction set that this CPU gets

    @property
    def cycles_per_element(self) -> float:
        return self.cpu_hz / self.elements_per_second


def filter_flag(variants: list[Variant], options: Namespace) -> str:
    names = "|".join(variant.name for variant in variants)
    sizes = "|".join(map(str, options.sizes or ["[0-9]+"]))
    return f"--benchmark_filter=^({names})/{options.data}/({sizes})/"


def time_group(
    command: list[str], variants: list[Variant], options: Namespace, tick: Callable[[], object]
) -> Iterator[Timing]:
    """One round: each variant once at each size."""
    with (
        tempfile.NamedTemporaryFile(suffix=".json") as results,
        tempfile.TemporaryFile("w+") as log,
    ):
        flags = [
            filter_flag(variants, options),
            f"--benchmark_min_time={options.min_time}",
            f"--benchmark_out={results.name}",
            *(["--reuse_output"] if options.reuse_output else []),
            *(["--keep_subnormals"] if options.keep_subnormals else []),
        ]
        with subprocess.Popen(command + flags, stdout=subprocess.PIPE, stderr=log) as process:
            for line in process.stdout or []:
                if line.startswith(b"npk_"):
                    tick()
        if process.returncode != 0:
            log.seek(0)
            cause = (log.readlines() or [f"status {process.returncode}"])[-1].strip()
            raise InspectionError(f"the sweep failed ({cause}); run {command[-1]} to see more")
        report = json.loads(Path(results.name).read_text(encoding="utf-8"))

    by_name = {variant.name: variant for variant in variants}
    for entry in report["benchmarks"]:
        if not entry.get("error_occurred"):
            name, _, size, _ = entry["name"].split("/")
            variant = by_name[name]
            dispatched = variant.selected and variant.isa == report["context"]["normpack_isa"]
            rates = entry["elements"], entry["bytes"], entry["cpu_hz"]
            yield Timing(variant, int(size), *rates, dispatched)


def time_groups(
    command: list[str], groups: list[list[Variant]], options: Namespace
) -> list[list[Timing]]:
    """Returns each variant's best round at each size. Those that the CPU lacks have none."""
    listed = set(run(*command, "--benchmark_list_tests", remedy="build it again").splitlines())
    counts = []
    for variants in groups:
        wanted = re.compile(filter_flag(variants, options).partition("=")[2])
        counts.append(len(list(filter(wanted.match, listed))))
    if not any(counts):
        raise InspectionError(
            f"no benchmark has that size and data; {command[-1]} --benchmark_list_tests lists them"
        )

    results = []
    with tqdm(total=sum(counts) * options.rounds, unit="run", leave=False, disable=None) as bar:
        for variants in compress(groups, counts):
            timings = [
                timing
                for _ in range(options.rounds)
                for timing in time_group(command, variants, options, bar.update)
            ]
            timings.sort(key=lambda timing: timing.elements_per_second)
            results.append(list({(t.variant.name, t.size): t for t in timings}.values()))
    return [timings for timings in results if timings]
