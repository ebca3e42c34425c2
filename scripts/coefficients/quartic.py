#!/usr/bin/python3
"""The constants of src/math/gain.h for (t^2 + c)^2 + t, with t = a r + b.

For a = ln 4, b = 1/2 and c = 3/4 that is exactly 3/2 times Taylor's quartic of 16^r. Rounding adds
more error than the form does, so this searches the floats nearby for the least bound on both.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
R = np.linspace(-1 / 32, 1 / 32, 257)
QUARTERS = np.arange(4)[:, np.newaxis] / 4
EXCESS = np.round((1 + QUARTERS - 2**QUARTERS) * 2**23)


def single(value: float) -> float:
    return float(np.float32(value))


def half_ulp(values: Doubles) -> Doubles:
    return np.spacing(values.astype(np.float32)).astype(np.float64) / 2


def gain(b: float, c: float) -> float:
    """What the kernels compute at 0."""
    return single(single(b * b + c) ** 2 + b)


def error_bound(constants: tuple[float, ...]) -> float:
    a, b, c = constants
    t = a * R + b
    u = t * t + c
    p = u * u + t
    result = p * (1 + QUARTERS - EXCESS / 2**23)
    rounding = ((4 * t * u + 1) * half_ulp(t) + 2 * u * half_ulp(u) + half_ulp(p)) / p
    form = result / (gain(b, c) * 16**R * 2**QUARTERS) - 1
    return float(np.max(np.abs(form) + rounding + half_ulp(result) / result))


def fit(b: float) -> tuple[float, float]:
    """a and c, by Gauss and Newton's least squares on the logarithm."""
    a, c = np.log(4), 0.75
    for _ in range(8):
        t = a * R + b
        u = t * t + c
        p = u * u + t
        slopes = np.transpose([(4 * t * u + 1) * R / p, 2 * u / p, np.ones_like(R)])
        step = np.linalg.lstsq(slopes, np.log(16**R / p), rcond=None)[0]
        a, c = a + step[0], c + step[1]
    return a, c


def neighbours(value: float) -> list[float]:
    return [single(value + k * float(np.spacing(np.float32(value)))) for k in range(-8, 9)]


def candidates() -> Iterator[tuple[float, ...]]:
    for b in map(single, np.linspace(0.485, 0.5, 301)):
        a, c = fit(b)
        yield from itertools.product(neighbours(a), [b], neighbours(c))


if __name__ == "__main__":
    best = min(candidates(), key=error_bound)
    print("relative error", error_bound(best))
    print("a, b, c, gain", *(k.hex() for k in (*best, gain(*best[1:]))))
    print("excess", EXCESS.ravel())
