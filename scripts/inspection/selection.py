"""Turns a pattern, or a NORMPACK_VERBOSE log, into the names of kernels."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from .tools import InspectionError

CALL = re.compile(r"normpack call .*\bkernels=([\w,]+)")


def kernels_that_ran(log: Path) -> list[str]:
    with log.open(encoding="utf-8-sig", errors="replace") as lines:
        calls = filter(None, map(CALL.search, lines))
        names = list(dict.fromkeys(name for call in calls for name in call[1].split(",")))
    if not names:
        raise InspectionError(
            f"{log} records no kernel; make a log with NORMPACK_VERBOSE=1 PROGRAM 2>FILE"
        )
    return names


def select(pattern: str, known: Collection[str], lister: str) -> list[str]:
    """A whole name stands for itself alone. `lister` is the command that prints `known`."""
    if pattern in known:
        return [pattern]
    if os.path.isfile(pattern):  # noqa: PTH113 - Path.is_file raises on a long pattern
        names = kernels_that_ran(Path(pattern))
        if unknown := [name for name in names if name not in known]:
            raise InspectionError(
                f"the log names {unknown[0]}, which `{lister}` does not; "
                "pass the library that wrote the log as --object"
            )
        return names
    try:
        names = list(filter(re.compile(pattern).search, known))
    except re.error as error:
        raise InspectionError(
            f"{pattern!r} is not a regular expression ({error}); write one like 'rmax.*avx2'"
        ) from error
    if not names:
        raise InspectionError(f"{pattern!r} is no log and matches no kernel; `{lister}` lists them")
    return names
