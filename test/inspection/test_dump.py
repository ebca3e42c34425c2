import pytest


@pytest.mark.parametrize(
    ("triple", "body", "code"),
    [
        ("x86_64", "movabs $0x1122334455667788, %rax; ret", "48b88877665544332211 c3"),
        ("aarch64", "nop; ret", "1f2003d5 c0035fd6"),
        (
            "thumbv7",
            "b 1f; .word 0x11223344; 1: mov.w r1, #0; bx lr",
            "01e0 44332211 4ff00001 7047",
        ),
    ],
)
def test_writes_exactly_the_functions_bytes(inspect, assemble, tmp_path, triple, body, code):
    inspect("dump", "own", "--object", assemble(body, triple))
    assert (tmp_path / "own.bin").read_bytes() == bytes.fromhex(code)


@pytest.mark.parametrize(
    ("suffix", "instruction"),
    [
        ("avx512f_x16", "vmaxps"),
        ("neonfma_x4", "fmax"),
        ("wasmsimd_x86_x4", "f32x4.pmax"),
        ("wasmsimd_arm_x4", "f32x4.max"),
    ],
)
def test_builds_and_dumps_any_instruction_set(inspect, tmp_path, suffix, instruction):
    name = f"npk_f32_rmax_ukernel__{suffix}"
    inspect("dump", name, "--output", "a folder")
    binary, listing = sorted((tmp_path / "a folder").iterdir())
    assert (binary.name, listing.name) == (f"{name}.bin", f"{name}.s")
    assert instruction in listing.read_text()
    if "wasm" in suffix:  # a body starts with its length, in LEB128, and ends with `end`
        code = binary.read_bytes()
        assert ((code[0] & 0x7F) + (code[1] << 7), code[-1]) == (len(code) - 2, 0x0B)
