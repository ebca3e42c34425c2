"""The expected figures are worked out on paper, from the vendors' tables of ports and latencies."""

import json

import pytest

END = "sub $1, %rdi; jnz 1b; ret"
# Skylake shuffles on port 5 alone, and loads on ports 2 and 3: 4 cycles, and half a load each.
SHUFFLES = "1: vmovups (%rsi), %ymm0; add $32, %rsi\n"
SHUFFLES += "".join(f"vshufps $1, %ymm0, %ymm0, %ymm{i}\n" for i in range(1, 5)) + END


@pytest.fixture
def report(inspect, assemble):
    def run(body, cpu, triple="x86_64"):
        path = assemble(body, triple)
        return json.loads(inspect("analyze", "own", "--object", path, "--cpu", cpu, "--json"))[0]

    return run


def about(value):
    return pytest.approx(value, abs=0.03)


def test_port_bound_loop(report):
    found = report(SHUFFLES, "skylake")
    assert found["bottleneck"] == "port SKLPort5"
    assert (found["cycles_per_iteration"], found["cycles_per_element"]) == (about(4), about(0.5))
    assert (found["micro_ops"], found["elements_per_iteration"]) == (8, 8)
    assert found["pressure"]["SKLPort5"] == about(4)
    load, _, shuffle = found["instructions"][:3]
    assert load["pressure"] == {"SKLPort2": about(0.5), "SKLPort3": about(0.5)}
    assert (shuffle["micro_ops"], shuffle["pressure"]) == (1, {"SKLPort5": 1})


def test_two_dependent_additions_take_twice_their_latency(report):
    found = report("1: vaddps %ymm1, %ymm0, %ymm0; vaddps %ymm1, %ymm0, %ymm0;" + END, "skylake")
    assert (found["bottleneck"], found["cycles_per_iteration"]) == ("dependency chain", about(8))


def test_idioms_that_need_no_port_are_held_by_the_front_end(report):
    found = report("1:" + "vxorps %xmm0, %xmm0, %xmm0;" * 22 + END, "skylake")
    assert (found["bottleneck"], found["cycles_per_iteration"]) == ("front end", about(24 / 6))


def test_six_multiplications_share_two_arm_pipes(report):
    body = "".join(f"fmul v{i}.4s, v8.4s, v9.4s\n" for i in range(6))
    found = report(f"1: {body} subs x0, x0, #1; b.ne 1b; ret", "neoverse-n1", "aarch64")
    assert found["bottleneck"] == "port N1UnitV0, N1UnitV1"
    assert found["cycles_per_iteration"] == about(3)


def test_text_report(inspect, assemble):
    path = assemble(SHUFFLES.replace("add $32", "vmovaps %ymm0, -32(%rsp); add $32"))
    text = " ".join(inspect("analyze", "own", "--object", path, "--cpu", "skylake").split())
    assert "4.00 cycles an iteration, 0.500 an element" in text
    assert "Bottleneck port SKLPort5" in text
    assert "Spills 1 stores and 0 loads of vectors" in text
    assert "S vmovaps %ymm0, -0x20(%rsp)" in text


def test_loop_option_takes_another_loop(inspect, assemble):
    path = assemble("2: dec %rdx; jnz 2b\n" + SHUFFLES)
    assert "at 0x5, 8 instructions" in inspect("analyze", "own", "--object", path)
    assert "at 0x0, 2 instructions" in inspect("analyze", "own", "--object", path, "--loop", "0")


@pytest.mark.parametrize(
    ("isa", "options"),
    [
        ("avx2", ["--cpu", "znver3"]),
        ("avx2", ["--cpu", "skylake", "--compiler", "clang"]),
        ("neon", ["--cpu", "neoverse-v2"]),
        ("neon", ["--cpu", "cortex-a57", "--target", "armv7"]),
    ],
)
def test_ranks_variants_with_one_accumulator_last(inspect, isa, options):
    rows = inspect("analyze", "f32_rmax.*(avx2|neon)_", *options).splitlines()[2:]
    assert len(rows) == 6
    assert all(f"__{isa}_" in row for row in rows)
    assert sum(" * " in row for row in rows) == 1
    assert "_acc" not in rows[-1]
    assert rows[-1].endswith("dependency chain")
