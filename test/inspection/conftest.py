"""`scripts/test.sh tools` builds the presets that these tests read, and runs them."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "scripts"))


@pytest.fixture
def built():
    return CHECKOUT / "build"


@pytest.fixture
def inspect(tmp_path):
    """Runs the command in an empty folder. Returns its output, or the one line of its error."""

    def run(*arguments, fails=False, env=None):
        command = [sys.executable, CHECKOUT / "scripts/inspect_kernels.py", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)
        assert (result.returncode != 0) == fails, result.stderr
        if not fails:
            return result.stdout
        lines = [line for line in result.stderr.splitlines() if not line.startswith("Building in")]
        assert len(lines) == 1, result.stderr
        assert not result.stdout
        return lines[0]

    return run


@pytest.fixture
def assemble(tmp_path):
    """Returns an object file that holds the function `own`."""

    def run(body, triple="x86_64"):
        source = f".globl own\n.type own, %function\nown:\n{body}\n.size own, . - own\n"
        path = tmp_path / "own.o"
        command = ["llvm-mc-19", f"-triple={triple}", "-filetype=obj", "-o", path]
        subprocess.run(command, input=source, text=True, check=True)
        return path

    return run
