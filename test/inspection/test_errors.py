"""The `inspect` fixture checks that each failure is one line, with a status that is not 0."""

import os

import pytest

AVX2 = "npk_f32_rmax_ukernel__avx2_x8"


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ("dump no_such_kernel", "matches no kernel", "generate.py --list"),
        ("analyze no_such_kernel", "matches no kernel", "generate.py --list"),
        ("sweep no_such_kernel", "matches no kernel", "generate.py --list"),
        ("dump " + "x" * 5000, "matches no kernel", "generate.py --list"),
        ("dump *rmax", "not a regular expression", "rmax.*avx2"),
        (f"dump {AVX2} --target armv7", "matches no armv7 kernel", "drop --target"),
        (f"dump {AVX2} --object missing.o", "No such file", "pass an object file"),
        (f"dump {AVX2} --output /dev/null/folder", "Not a directory", "/dev/null/folder"),
        (f"analyze {AVX2} --cpu zen9", "no CPU model 'zen9'", "-mcpu=help"),
        (f"analyze {AVX2} --cpu neoverse-n1", "does not run x86_64", "--cpu skylake-avx512"),
        ("analyze rmax.*neon --cpu znver3", "does not run aarch64", "--cpu neoverse-n1"),
        ("analyze rmax.*avx512f --cpu znver3", "znver3 lacks the instruction", "--cpu"),
        ("analyze rmax.*neon --cpu cortex-a7", "no pipeline model", "--cpu cortex-a57"),
        ("analyze rmax.*wasm", "each engine compiles it", "use dump"),
        (f"analyze {AVX2} --selected --cpu znver3", "no selected kernel", "drop --selected"),
        (f"analyze {AVX2} --loop 1 --cpu znver3", "no loop of", "pass one of 0x"),
        ("sweep rmax.*neon", "cannot time", "use analyze"),
        (f"sweep {AVX2} --cpu neoverse-n1", "does not run x86_64", "--cpu"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_arguments(inspect, arguments, cause, remedy):
    message = inspect(*arguments.split(), fails=True)
    assert cause in message
    assert remedy in message


@pytest.mark.parametrize(
    ("arguments", "tool", "package"),
    [
        ("analyze rmax", "llvm-mca-19", "llvm-19"),
        ("dump rmax.*neon", "aarch64-linux-gnu-gcc", "g++-aarch64-linux-gnu"),
    ],
)
def test_missing_tool(inspect, tmp_path, arguments, tool, package):
    message = inspect(*arguments.split(), fails=True, env=os.environ | {"PATH": str(tmp_path)})
    assert message == f"error: {tool} is not on PATH; run scripts/install.sh {package}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"\xff\xfe not a log\n", "records no kernel"),
        (b"normpack call kernels=npk_old\n", "npk_old"),
    ],
)
def test_useless_log(inspect, tmp_path, text, cause):
    (tmp_path / "log").write_bytes(text)
    assert cause in inspect("dump", "log", fails=True)


def test_useless_object(inspect, assemble):
    path = assemble("ret")
    assert "has no loop" in inspect("analyze", "own", "--object", path, fails=True)
    assert "llvm-nm" in inspect("analyze", "other", "--object", path, fails=True)
    assert "pass an object file" in inspect("analyze", "own", "--object", __file__, fails=True)


def test_size_that_no_benchmark_has(inspect, built):
    program = built / "gcc/bench/normpack_sweep"
    assert "that size" in inspect("sweep", AVX2, "--sizes", "7", "--program", program, fails=True)
