"""The map's workloads: seeded random shapes, options and data for every operator and type."""

import itertools
import random
from typing import Any

from .workloads import (
    F32_ROW_OPS,
    FLOATS,
    IMAGE_KINDS,
    INTEGERS,
    LAYOUTS,
    LOGIT_KINDS,
    OPS,
    TILE_OPS,
    Workload,
)

PAST_THE_CACHE = 8_000_000  # elements


def length(rng: random.Random, limit: int) -> int:
    """Mostly at or beside a multiple of a power of two, where vectors end and algorithms switch."""
    size = max(1, limit) ** rng.random()
    if rng.random() < 0.3:
        return int(size)
    edge: int = rng.choice((2, 2, 3)) * 2 ** int(size).bit_length() // 4
    return max(1, min(limit, edge + rng.choice((-1, 0, 1))))


def element_budget(rng: random.Random) -> int:
    return rng.choices((16, 1000, 30_000, 400_000, PAST_THE_CACHE), weights=(2, 4, 10, 10, 1))[0]


def memory_options(rng: random.Random, kinds: tuple[str, ...], inplace: bool) -> dict[str, Any]:
    data = rng.choice(kinds[1:]) if rng.random() < 0.4 else "normal"
    # A call in place would overwrite any other kind of data after the first repetition.
    inplace = inplace and data == "normal" and rng.random() < 0.25
    return {"data": data, "inplace": inplace, "offset": rng.choice((0, 0, 1, 5))}


def tile_options(rng: random.Random, op: str, outer: int, keys: int) -> dict[str, Any]:
    divisors = [q for q in range(1, min(outer, keys) + 1) if outer % q == 0]
    return {
        "queries": rng.choice(divisors) if op == "attention" else 0,
        "causal": rng.random() < 0.3,
        "window": length(rng, keys) if rng.random() < 0.15 else 0,
        "softcap": 30.0 if rng.random() < 0.15 else 0.0,
        "mask": rng.choice(("", "", "", "bool", *FLOATS)),
    }


def rows(rng: random.Random, op: str, type_name: str) -> Workload:
    budget = min(element_budget(rng), 30_000 if op == "merge" else PAST_THE_CACHE)
    axis = length(rng, budget if rng.random() < 0.5 else min(budget, 2048))
    axis = max(axis, 2) if budget > 1000 else axis  # no model has a large tensor of one class
    columns = op not in TILE_OPS + F32_ROW_OPS and rng.random() < 0.4
    inner = length(rng, budget // axis) if columns else 1
    outer = max(1, int(budget // (axis * inner) * rng.uniform(0.3, 1)))
    plain = Workload(op, type_name, (outer, axis, inner), family="map")
    if op in F32_ROW_OPS:
        return plain.with_options(**memory_options(rng, LOGIT_KINDS, inplace=False))

    mixed = not plain.reduces and not plain.is_backward and rng.random() < 0.15
    outputs = FLOATS + INTEGERS if op == "softmax" else FLOATS
    out = rng.choice(outputs) if mixed or (type_name not in outputs and not plain.reduces) else ""
    out = "" if out == type_name else out
    options = memory_options(rng, LOGIT_KINDS, inplace=not plain.reduces and not out)
    if outer > 1 and rng.random() < 0.15:
        options["stride"] = 2 ** (axis * inner).bit_length()
    if op in TILE_OPS:
        options |= tile_options(rng, op, outer, axis)
    return plain.with_options(out=out, **options)


def image(rng: random.Random, op: str, layout: str, type_name: str) -> Workload:
    budget = element_budget(rng)
    c = length(rng, min(budget, 512))
    n = rng.choice((1, 1, 2, 3))
    pixels = max(1, budget // (n * (c if layout in ("nchw", "nhwc") else c + 15)))
    w = length(rng, min(pixels, 512)) if rng.random() < 0.3 else int(pixels**0.5)
    within = rng.random() < 0.35
    # The peers' scalar code would take seconds over a wide window on a large image.
    sizes = (1, 3, 3, 5, 5, 5, 7, 9, 11, 15) if budget < PAST_THE_CACHE else (3, 5)
    return Workload(op, layout, (n, c, pixels // w, w), family="map").with_options(
        type=type_name,
        within=within,
        size=rng.choice(sizes),
        beta=rng.choice((0.75, 0.75, 0.75, 0.5, 1.0, 0.6)),
        train=op == "lrn" and rng.random() < 0.3,
        **memory_options(rng, IMAGE_KINDS, inplace=not within),
    )


def forms(op: str) -> list[tuple[str, ...]]:
    """Each type and layout. f32 is what most callers use, so it comes up more often."""
    if op.startswith("lrn"):
        return list(itertools.product(LAYOUTS, ("f32", *FLOATS)))
    if op in F32_ROW_OPS:
        return [("f32",)]
    types = FLOATS if op.endswith("backward") or op in ("step", "apply") else FLOATS + INTEGERS
    return [(name,) for name in types + ("f32",) * (6 if op == "softmax" else 1)]


def generate(seed: int) -> list[Workload]:
    rng = random.Random(seed)
    return [
        image(rng, op, *form) if op.startswith("lrn") else rows(rng, op, *form)
        for _ in range(6)
        for op in OPS
        for form in forms(op)
    ]
