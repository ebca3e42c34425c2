import pytest
from inspection.disassembly import disassemble
from inspection.hot_loop import ranked_loops, steps_in_a_turn
from inspection.kernels import variants_by_name


@pytest.mark.parametrize("preset", ["gcc", "clang", "aarch64", "armv7"])
def test_hot_loop_of_every_variant_advances_by_its_step(built, preset):
    variants = variants_by_name()
    functions = disassemble(built / preset / "libnormpack.a", variants)
    isas = functions[0].target.isas
    assert {f.name for f in functions} == {v.name for v in variants.values() if v.isa in isas}

    def is_right(function):
        variant = variants[function.name]
        steps = steps_in_a_turn(ranked_loops(function, variant)[0], variant)
        return steps == 1 or (steps > 1 and preset == "clang")  # which unrolls short loops again

    assert [function.name for function in functions if not is_right(function)] == []


@pytest.mark.parametrize("preset", ["gcc", "aarch64", "armv7"])
def test_public_kernels_need_no_hint(built, preset):
    variants = {name: variant for name, variant in variants_by_name().items() if variant.public}
    for function in disassemble(built / preset / "libnormpack.a", variants):
        variant = variants[function.name]
        if variant.isa != "scalar":
            assert 4 * variant.step in ranked_loops(function, None)[0].advances, function.name


def hot_loop(path):
    return ranked_loops(disassemble(path, ["own"])[0], None)[0]


def test_prefers_the_main_loop_to_the_rows_around_it_and_the_remainder_beside_it(assemble):
    hot = hot_loop(
        assemble("""
        row:  vxorps %xmm0, %xmm0, %xmm0; vxorps %xmm1, %xmm1, %xmm1; vxorps %xmm2, %xmm2, %xmm2
        main: vaddps (%rsi,%rax,4), %ymm0, %ymm0
              vaddps 32(%rsi,%rax,4), %ymm1, %ymm1
              add $16, %rax
              test $255, %al
              jnz 1f
              vaddps %ymm0, %ymm2, %ymm2
        1:    cmp %rdi, %rax
              jb main
        rest: vaddss (%rsi,%rax,4), %xmm0, %xmm0
              inc %rax
              cmp %rdx, %rax
              jb rest
              dec %rcx
              jnz row
              ret""")
    )
    assert (hot.loop.address, hot.advances) == (12, [64])
    assert (len(hot.loop.path), len(hot.loop.body)) == (7, 8)


# Each walks 32 bytes of an array, and spills one vector. The walk along the stack is no spill.
WALKS = {
    "x86_64": """1: movups (%rsi), %xmm0; movups 16(%rsi), %xmm1; add %rdx, %rsi
                 movaps %xmm0, -24(%rsp); movups %xmm1, (%rsp,%rcx); add $32, %rcx
                 dec %rdi; jnz 1b; ret""",
    "aarch64": """1: ldp q0, q1, [x1]; add x1, x1, x2, lsl #2
                  str q0, [sp, #16]; str q1, [sp, x3]; add x3, x3, #32
                  subs x0, x0, #1; b.ne 1b; ret""",
    "thumbv7": """.arch armv7-a; .fpu neon
                   1: vld1.32 {d0, d1}, [r1]!; vld1.32 {d2, d3}, [r1]!
                  add r3, sp, #16; vst1.64 {d0, d1}, [r3:64]
                  add r3, sp, r2; vst1.64 {d2, d3}, [r3]; adds r2, #32
                  subs r0, #1; bne 1b; bx lr""",
}


@pytest.mark.parametrize("triple", WALKS)
def test_follows_addresses(assemble, triple):
    hot = hot_loop(assemble(WALKS[triple], triple))
    assert hot.advances + hot.widths == [32, 32]
    assert [(spill.size, spill.vector, spill.store) for spill in hot.spills] == [(16, True, True)]


def test_table_of_row_pointers_is_no_array(assemble):
    body = "1: mov (%rsi), %rax; addss (%rax,%rdx), %xmm0; add $8, %rsi; dec %rdi; jnz 1b; ret"
    hot = hot_loop(assemble(body))
    assert (hot.advances, hot.widths) == ([], [4])
