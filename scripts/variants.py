"""Reads the variant lists, src/<kind>/variants.toml. docs/architecture.md gives their format."""

import itertools
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

SOURCE_DIR = Path(__file__).resolve().parent.parent / "src"

LANES = {
    "scalar": 1,
    "sse2": 4,
    "avx": 8,
    "avx2": 8,
    "avx512f": 16,
    "neon": 4,
    "neonfma": 4,
    "wasmsimd": 4,
    "wasmrelaxedsimd": 4,
}
# AVX has no integer vectors, so only a kernel that asks for it by name is built for it.
DISPATCHED_ISAS = [isa for isa in LANES if isa != "avx"]

JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(SOURCE_DIR),
    undefined=jinja2.StrictUndefined,
    line_statement_prefix="%",
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Variant:
    name: str
    kind: str  # its folder under src/
    isa: str
    step: int  # elements in one turn of the main loop
    accumulators: int
    selected: bool  # by dispatch, and so part of a default build
    public: bool
    family: str  # the dispatch table that holds it, if any
    slot: str  # its field in that table
    parameters: dict[str, Any]  # what else its template reads

    @property
    def unroll(self) -> int:
        return self.step // LANES[self.isa]

    @property
    def function_type(self) -> str:
        return f"npk_{self.kind.replace('-', '_')}_kernel"

    @property
    def header(self) -> str:
        return "normpack/ukernels.h" if self.public else f"{self.kind}/kernel.h"


def parse_shape(shape: str, lanes: int) -> tuple[int, int]:
    """Returns the step and the accumulators of "x16_acc2" (elements) or "v4_acc2" (vectors)."""
    match = re.fullmatch(r"([xv])([1-9]\d*)(?:_acc([1-9]\d*))?", shape)
    if not match:
        raise ValueError(f"'{shape}' is not a shape like x16, v4 or v4_acc2")
    step = int(match[2]) * (lanes if match[1] == "v" else 1)
    if step % lanes:
        raise ValueError(f"'{shape}' is not a whole number of {lanes}-lane vectors")
    return step, int(match[3] or 1)


def parse_shapes(shapes: str, isa: str) -> list[tuple[int, int]]:
    return [parse_shape(shape, LANES[isa]) for shape in shapes.split()]


def for_isa(value: str | dict[str, str], isa: str) -> str:
    return value if isinstance(value, str) else value.get(isa, value.get("default", ""))


def combinations(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    choices = [value if isinstance(value, list) else [value] for value in parameters.values()]
    for values in itertools.product(*choices):
        yield dict(zip(parameters, values, strict=True))


@cache
def inline_template(text: str) -> jinja2.Template:
    return JINJA.from_string(text)


def expand(kind: str, listing: dict[str, Any], entry: dict[str, Any]) -> Iterator[Variant]:
    entry = {"isa": DISPATCHED_ISAS, **listing.get("defaults", {}), **entry}
    shapes, choice = entry.pop("shapes"), entry.pop("selected", "")
    for parameters in combinations(entry):
        isa = parameters.pop("isa")
        chosen = for_isa(choice, isa)
        listed = parse_shapes(for_isa(shapes, isa), isa)
        selected = listed if chosen == "all" else parse_shapes(chosen, isa)
        if not set(selected) <= set(listed):
            raise ValueError(f"the selected shape '{chosen}' is not among the shapes of {isa}")
        for step, accumulators in listed:
            shape = f"x{step}" + (f"_acc{accumulators}" if accumulators > 1 else "")
            context = {**parameters, "isa": isa, "shape": shape, "unroll": step // LANES[isa]}
            yield Variant(
                name=inline_template(listing["name"]).render(context),
                kind=kind,
                isa=isa,
                step=step,
                accumulators=accumulators,
                selected=(step, accumulators) in selected,
                public=listing.get("public", False),
                family=listing.get("family", ""),
                slot=inline_template(listing.get("slot", "")).render(context),
                parameters=parameters,
            )


def load_variants() -> list[Variant]:
    """Returns every variant of every kernel, for every instruction set."""
    variants: dict[str, Variant] = {}
    for path in sorted(SOURCE_DIR.glob("*/variants.toml")):
        try:
            listing = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            for entry in listing["variants"]:
                for variant in expand(path.parent.name, listing, entry):
                    if variants.setdefault(variant.name, variant) is not variant:
                        raise ValueError(f"{variant.name} is listed twice")
        except KeyError as error:
            raise SystemExit(f"{path}: missing key or unknown instruction set {error}") from error
        except (ValueError, jinja2.TemplateError) as error:
            raise SystemExit(f"{path}: {error}") from error
    return list(variants.values())
