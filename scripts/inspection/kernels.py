"""Gets the machine code of the kernels that a command names."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from variants import Variant, load_variants

from .building import build_objects
from .disassembly import Function, disassemble, function_sizes
from .selection import select
from .targets import Target, usual_target
from .tools import InspectionError


@cache
def variants_by_name() -> dict[str, Variant]:
    return {variant.name: variant for variant in load_variants()}


def matching_variants(pattern: str, target: Target | None = None) -> list[Variant]:
    known = variants_by_name()
    variants = [known[name] for name in select(pattern, known, "scripts/generate.py --list")]
    usable = [variant for variant in variants if not target or variant.isa in target.isas]
    if target and not usable:
        raise InspectionError(f"{pattern!r} matches no {target.name} kernel; drop --target")
    return usable


def compiled_functions(
    variants: Iterable[Variant], target: Target | None, compiler: str
) -> list[Function]:
    names: dict[Target, dict[str, Variant]] = defaultdict(dict)
    for variant in variants:
        names[target or usual_target(variant.isa)][variant.name] = variant
    return [
        function
        for target, wanted in names.items()
        for path in build_objects(wanted.values(), target, compiler)
        for function in disassemble(path, wanted)
    ]


def functions_in_file(pattern: str, path: Path) -> list[Function]:
    names = select(pattern, function_sizes(path), f"llvm-nm-19 {path}")
    return disassemble(path, names)
