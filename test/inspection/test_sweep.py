"""These check what is reported, never how fast it was."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from inspection.kernels import variants_by_name
from inspection.sweep import verdict
from inspection.targets import HOST
from inspection.timing import Timing

RMAX = "npk_f32_rmax_ukernel__"


@pytest.mark.parametrize(
    ("preset", "variant", "predicted"),
    [("gcc", "sse2_x4", r"[\d.]+"), ("wasm-relaxed", "wasmrelaxedsimd_x4", "-")],
)
def test_ranks_marks_and_draws(inspect, built, tmp_path, monkeypatch, preset, variant, predicted):
    monkeypatch.setenv("NORMPACK_MAX_ISA", variant.split("_")[0])
    options = ["--sizes", "100", "1e4", "--min-time", "0.001", "--rounds", "2"]
    program = built / preset / "bench/normpack_sweep"
    tables = inspect("sweep", RMAX + variant, "--program", program, *options).split("\n\n")[1:-1]

    assert [table.split()[1] for table in tables] == ["100", "10000"]
    for table in tables:
        times = re.findall(rf"^ *([\d.]+) +[\d.]+ +[\d.]+ +{predicted} ", table, re.MULTILINE)
        assert len(times) == 2  # the selected variant joins the one that was asked for
        assert times == sorted(times, key=float)
        assert table.count("<- dispatch selects") == 1
    lines = {element.get("id") for element in ElementTree.parse(tmp_path / "sweep.svg").iter()}
    assert RMAX + variant in lines


def test_distance_is_from_the_best_of_the_same_instruction_set():
    rmax = [variant for variant in variants_by_name().values() if variant.kind == "f32-rmax"]

    def timing(isa, selected, speed):
        variant = next(v for v in rmax if (v.isa, v.selected) == (isa, selected))
        return Timing(variant, 100, speed, 4 * speed, 1e9, dispatched=isa == "avx2")

    ranked = [timing("avx2", True, 9), timing("sse2", False, 5), timing("sse2", True, 4)]
    assert [verdict(each, ranked) for each in ranked] == [
        "<- dispatch selects: the best of avx2",
        "",
        "<- selected: 25.0% behind the best of sse2",
    ]


def run_sweep(built, pattern, *emulator):
    flags = [f"--benchmark_filter={pattern}", "--benchmark_min_time=0", "--benchmark_format=json"]
    command = [*emulator, built / "gcc/bench/normpack_sweep", *flags]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["benchmarks"]


def test_every_variant_has_a_benchmark_that_runs(built):
    names = {entry["name"].split("/")[0] for entry in run_sweep(built, "/[0-9]{1,5}/")}
    assert names == {v.name for v in variants_by_name().values() if v.isa in HOST.isas}


def test_counters_agree_with_the_time(built):
    (entry,) = run_sweep(built, "minusmax_ukernel__sse2_p5_x4/wide/10000/")
    assert entry["elements"] == pytest.approx(10000 / (entry["real_time"] * 1e-9))
    assert entry["bytes"] == pytest.approx(8 * entry["elements"])
    assert entry["cpu_hz"] > 0


def test_variant_that_the_cpu_lacks_is_skipped_with_the_reason(built):
    (entry,) = run_sweep(built, RMAX + "avx2_x8/logits/10/", "qemu-x86_64", "-cpu", "Nehalem")
    assert entry["error_message"] == "skipped: this CPU lacks avx2"
