"""Finds and runs outside programs."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


class InspectionError(Exception):
    """Its message is one line: the cause, and then the remedy."""


@cache
def find_tool(package: str, *names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise InspectionError(f"{names[0]} is not on PATH; run scripts/install.sh {package}")


def llvm(tool: str) -> str:
    return find_tool("llvm-19", f"llvm-{tool}-19", f"llvm-{tool}")


def attempt(*command: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace")


def run(*command: str | Path, remedy: str) -> str:
    """Returns what the command printed."""
    result = attempt(*command)
    if result.returncode != 0:
        raise InspectionError(f"{Path(command[0]).name} failed ({complaint(result)}); {remedy}")
    return result.stdout


def complaint(result: subprocess.CompletedProcess[str]) -> str:
    """The start of what a failed command had to say, on one line."""
    output = result.stderr or result.stdout[max(0, result.stdout.find("error")) :]
    return " ".join(output.split())[:240] or f"status {result.returncode}"
