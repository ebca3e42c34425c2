#!/usr/bin/python3
"""Generates the kernels, their declarations, the dispatch tables and the registry.

The output is the same for every target: the macros of normpack/config.h say what is compiled.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from variants import DISPATCHED_ISAS, JINJA, LANES, Variant, load_variants

INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
NEEDLESS_BREAK = re.compile(r"(?<=\{\n)\n+|\n+(?=\n *\})|\n+(?=\n\n)")


def reindent(code: str) -> str:
    """Lays C out by its brackets, so that a template can be indented for its own reader."""
    lines = []
    braces = parentheses = 0
    for line in map(str.strip, code.splitlines()):
        depth = braces - line.startswith("}") + 2 * (parentheses > 0)
        lines.append("  " * depth + line if line and not line.startswith("#") else line)
        bare = line.partition("//")[0]
        braces += bare.count("{") - bare.count("}")
        parentheses += bare.count("(") - bare.count(")")
    return NEEDLESS_BREAK.sub("", "\n".join(lines) + "\n")


def staggered(isa: str, count: int, crowded: bool = False) -> list[tuple[int, range]]:
    """Pairs each of `count` vectors with those to start before it is finished.

    Starting early hides latency, but AVX2 has the registers for only a few, and for fewer in a loop
    that is crowded with other constants.
    """
    lead = (1 if crowded else 2) if isa == "avx2" else count
    return [(u, range(count)[u + lead if u else 0 : u + lead + 1]) for u in range(count)]


def render_kernel(variant: Variant) -> str:
    code = JINJA.get_template(f"{variant.kind}/kernel.c.jinja").render(
        **variant.parameters,
        name=variant.name,
        isa=variant.isa,
        lanes=LANES[variant.isa],
        step=variant.step,
        unroll=variant.unroll,
        accumulators=variant.accumulators,
        has_gain=variant.isa in ("avx2", "neonfma"),  # as NPK_HAS_GAIN
        staggered=partial(staggered, variant.isa),
    )
    return reindent(code)


def render_kernel_file(kind: str, isa: str, variants: list[Variant]) -> str:
    """One file holds all of a kind's variants, so that the intrinsics are parsed only once."""
    kernels = [(v, render_kernel(v)) for v in variants if (v.kind, v.isa) == (kind, isa)]
    return JINJA.get_template("dispatch/kernels.c.jinja").render(
        kind=kind,
        isa=isa,
        includes=dict.fromkeys(line for _, text in kernels for line in INCLUDE.findall(text)),
        kernels=[(variant, INCLUDE.sub("", text).strip()) for variant, text in kernels],
    )


def name_strings(variants: list[Variant]) -> dict[str, str]:
    """A C expression for each name. The registry shares those that a dispatch table lists."""
    strings = {variant.name: f'"{variant.name}"' for variant in variants}
    ends: Counter[str] = Counter()
    for variant in variants:
        if variant.family and variant.selected:
            names = f"npk_{variant.family}_{variant.isa}_names"
            strings[variant.name] = f"&{names}[{ends[names]}]"
            ends[names] += len(variant.name) + 1
    return strings


def render_all(variants: list[Variant]) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text."""
    for kind in dict.fromkeys(variant.kind for variant in variants):
        for isa in LANES:
            yield f"{kind}/{isa}.c", render_kernel_file(kind, isa, variants)

    names = name_strings(variants)
    for family in dict.fromkeys(variant.family for variant in variants if variant.family):
        members = [v for v in variants if v.family == family and v.selected]
        table = JINJA.get_template("dispatch/table.c.jinja")
        text = table.render(
            family=family, variants=members, names=names, isas=DISPATCHED_ISAS, lanes=LANES
        )
        yield f"{family}_table.c", text

    registry = JINJA.get_template("dispatch/registry.c.jinja")
    yield "registry.c", registry.render(variants=variants, names=names)
    public = [variant for variant in variants if variant.public]
    declarations = JINJA.get_template("dispatch/ukernel_variants.h.jinja")
    yield "include/normpack/ukernel_variants.h", declarations.render(variants=public)


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--output", type=Path, metavar="DIR", help="write the C sources here")
    action.add_argument("--list", action="store_true", help="print every variant's name")
    arguments = parser.parse_args()

    variants = load_variants()
    if arguments.list:
        print("\n".join(variant.name for variant in variants))
        return
    for path, text in render_all(variants):
        write_if_changed(arguments.output / path, text)


if __name__ == "__main__":
    main()
