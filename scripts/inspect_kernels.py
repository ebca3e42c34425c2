#!/usr/bin/python3
"""Shows a kernel's machine code, predicts what limits it, and times it. See docs/inspecting.md."""

import argparse
import importlib
import os
import signal
import sys
from pathlib import Path

from inspection.targets import TARGETS
from inspection.tools import InspectionError

PATTERN = "a kernel's name, a regular expression, or the file of a NORMPACK_VERBOSE=1 log"


def count(text: str) -> int:
    """Also takes 1e6."""
    if not 1 <= float(text) < 1e12 or float(text) % 1:
        raise ValueError(text)
    return int(float(text))


def seconds(text: str) -> float:
    if not 0 <= float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def address(text: str) -> int:
    return int(text, 16)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    dump = commands.add_parser("dump", help="write machine code and its disassembly")
    analyze = commands.add_parser("analyze", help="run the hot loop through llvm-mca")
    sweep = commands.add_parser("sweep", help="time, rank and chart the variants")

    for command in dump, analyze, sweep:
        command.add_argument("pattern", help=PATTERN)
        command.add_argument("--target", choices=TARGETS, help="default: as the kernel suggests")
        command.add_argument("--compiler", choices=["gcc", "clang"], default="gcc")
    for command in dump, analyze:
        command.add_argument("--object", type=Path, help="read this object, library or program")
    for command in analyze, sweep:
        command.add_argument("--cpu", metavar="MODEL", help="LLVM's name; default: this host's")

    dump.add_argument("--output", type=Path, default=Path(), metavar="DIR")
    analyze.add_argument("--selected", action="store_true", help="only what dispatch can select")
    analyze.add_argument("--loop", type=address, metavar="ADDRESS", help="take this loop instead")
    analyze.add_argument("--json", action="store_true")
    sweep.add_argument("--sizes", type=count, nargs="+", metavar="N", help="default: all")
    sweep.add_argument("--data", choices=["logits", "wide"], default="logits")
    sweep.add_argument("--rounds", type=count, default=3, help="the best counts; default: 3")
    sweep.add_argument("--min-time", type=seconds, default=0.02, help="of a run; default: 0.02 s")
    sweep.add_argument("--reuse-output", action="store_true", help="let outputs stay in cache")
    sweep.add_argument("--keep-subnormals", action="store_true", help="do not flush them")
    sweep.add_argument("--program", type=Path, help="a normpack_sweep that is already built")
    sweep.add_argument("--svg", type=Path, default=Path("sweep.svg"), help="default: sweep.svg")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        # Imported late, since only sweep needs tqdm and Matplotlib.
        module = importlib.import_module(f"inspection.{options.command}")
        getattr(module, options.command)(options)
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        sys.exit(f"error: Python lacks {error.name}; run scripts/install.sh python3-{error.name}")
    except BrokenPipeError:
        os._exit(1)  # the reader has had enough, and a last flush would fail again
    except (InspectionError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
