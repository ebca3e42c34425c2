"""The verbose log, dump and perf must agree on the kernels that a user's program ran."""

import os
import re
import subprocess

import pytest

SOURCE = """
#include <normpack.h>
float x[64 * 1000];
int main(void) {
  for (int i = 0; i < 3000; i++) npk_softmax(NPK_F32, 64, 1000, 1, x, x, NULL);
}
"""


@pytest.fixture
def ran(built, tmp_path, monkeypatch):
    """Leaves ./program and its ./log, and returns the kernels of its calls."""
    monkeypatch.chdir(tmp_path)
    flags = [f"-I{built.parent}/include", f"-L{built}/gcc", "-lnormpack", "-lcpuinfo", "-lm"]
    subprocess.run(["gcc", "-xc", "-", "-oprogram", *flags], input=SOURCE, text=True, check=True)
    verbose = os.environ | {"NORMPACK_VERBOSE": "1"}
    log = subprocess.check_output("./program", stderr=subprocess.STDOUT, env=verbose, text=True)
    (tmp_path / "log").write_text(log)
    names = set(",".join(re.findall(r"kernels=(\S+)", log)).split(","))
    assert 0 < len(names) < log.count("normpack selected")
    return names


def test_dump_of_a_log_writes_those_that_ran(inspect, ran, tmp_path):
    inspect("dump", "log", "--object", "program")
    assert {path.stem for path in tmp_path.glob("*.bin")} == ran


def test_perf_shows_a_kernel_under_its_own_name(ran):
    record = ["perf", "record", "--event=cpu-clock:u", "--no-buildid-cache", "--"]
    if subprocess.run([*record, "true"], capture_output=True).returncode != 0:
        pytest.skip("this Linux does not let perf sample")
    subprocess.run([*record, "./program"], check=True)
    report = subprocess.check_output(["perf", "report", "--stdio", "--force"], text=True)
    symbols = re.findall(r"\[\.\] (\S+)", report)
    assert symbols[0] in ran
    assert {symbol for symbol in symbols if "ukernel__" in symbol} <= ran
