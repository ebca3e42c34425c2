"""The architectures that kernels are compiled for, and LLVM's CPU models of each."""

import platform
import re
from dataclasses import dataclass
from functools import cache

from .tools import InspectionError, attempt, llvm, run


@dataclass(frozen=True)
class Target:
    name: str
    isas: tuple[str, ...]
    triple: str  # Debian's
    file_format: str  # as llvm-objdump names it
    mca_triple: str = ""
    example_cpu: str = ""


X86_64 = Target(
    "x86_64",
    ("scalar", "sse2", "avx", "avx2", "avx512f"),
    "x86_64-linux-gnu",
    "elf64-x86-64",
    "x86_64",
    "skylake-avx512",
)
ARM_ISAS = ("scalar", "neon", "neonfma")
AARCH64 = Target(
    "aarch64", ARM_ISAS, "aarch64-linux-gnu", "elf64-littleaarch64", "aarch64", "neoverse-n1"
)
ARMV7 = Target("armv7", ARM_ISAS, "arm-linux-gnueabihf", "elf32-littlearm", "thumbv7", "cortex-a57")
WASM = Target("wasm", ("scalar", "wasmsimd", "wasmrelaxedsimd"), "wasm32-wasi", "wasm")
TARGETS = {target.name: target for target in (X86_64, AARCH64, ARMV7, WASM)}

HOST = {"aarch64": AARCH64, "arm64": AARCH64, "armv7l": ARMV7}.get(platform.machine(), X86_64)

# Names that LLVM 19 accepts but simulates with another CPU's model. There are more.
BORROWED_MODELS = {"znver5": "znver4", "apple-m1": "cyclone", "cortex-a76": "cortex-a57"}


def usual_target(isa: str) -> Target:
    return next(target for target in (HOST, *TARGETS.values()) if isa in target.isas)


def host_cpu() -> str:
    version = run(llvm("mca"), "--version", remedy="reinstall LLVM")
    match = re.search(r"Host CPU: ([\w.-]+)", version)
    if not match:
        raise InspectionError("LLVM does not know this host's CPU; name a model with --cpu")
    return match[1]


@cache
def cpus_of(target: Target) -> list[str]:
    listing = attempt(llvm("mca"), f"-mtriple={target.mca_triple}", "-mcpu=help").stderr
    return re.findall(r"^ +(\S+) +- Select the \1 processor", listing, re.MULTILINE)


def target_of_cpu(cpu: str, preferred: Target | None) -> Target:
    """Some Arm models run both AArch64 and ARMv7 code."""
    for target in (preferred, HOST, *TARGETS.values()):
        if target and target.mca_triple and cpu in cpus_of(target):
            return target
    raise InspectionError(
        f"LLVM has no CPU model {cpu!r}; try znver4, skylake-avx512 or neoverse-n1, "
        "or list them with llvm-mca-19 -mtriple=x86_64 (or aarch64) -mcpu=help"
    )


def cannot_analyze(target: Target, cpu: str) -> InspectionError:
    """Why that model is of no use for that target's code."""
    if target is WASM:
        return InspectionError(
            "WebAssembly cannot be analyzed, since each engine compiles it to other machine code; "
            "use dump to read it, or sweep to time it"
        )
    return InspectionError(
        f"{cpu} does not run {target.name} code; pass a model such as --cpu {target.example_cpu}"
    )
