"""Follows integer registers as sums of unknowns, to learn which addresses a loop touches."""

import re
from dataclasses import dataclass, field
from functools import cache


@dataclass(frozen=True)
class Value:
    """constant + the sum of factor * unknown."""

    constant: int = 0
    terms: frozenset[tuple[str, int]] = frozenset()

    def __add__(self, other: "Value") -> "Value":
        if not other.terms:
            return Value(self.constant + other.constant, self.terms)
        factors = dict(self.terms)
        for name, factor in other.terms:
            factors[name] = factors.get(name, 0) + factor
        return Value(self.constant + other.constant, frozenset(t for t in factors.items() if t[1]))

    def __mul__(self, factor: int) -> "Value":
        if factor == 1:
            return self
        terms = frozenset((name, factor * own) for name, own in self.terms if factor)
        return Value(self.constant * factor, terms)

    def __sub__(self, other: "Value") -> "Value":
        return self + other * -1


@cache
def unknown(name: str) -> Value:
    return Value(0, frozenset([(name, 1)]))


@dataclass(frozen=True)
class Access:
    instruction: int  # its address
    address: Value
    size: int  # in bytes
    vector: bool  # to or from a vector or floating-point register
    store: bool


@dataclass
class Machine:
    registers: dict[str, Value] = field(default_factory=dict)
    memory: dict[Value, Value] = field(default_factory=dict)
    accesses: list[Access] = field(default_factory=list)
    unknowns: int = 0

    def opaque(self) -> Value:
        """The result of an operation that is not followed."""
        self.unknowns += 1
        return unknown(f"result {self.unknowns}")

    def read(self, register: str) -> Value:
        return self.registers.get(register) or unknown(register)

    def load(self, address: Value) -> Value:
        return self.memory.get(address) or self.memory.setdefault(address, self.opaque())


@cache
def split_operands(operands: str) -> list[str]:
    """At the commas outside any brackets."""
    found = re.findall(r"(?:\([^)]*\)|\[[^]]*]|{[^}]*}|[^,])+", operands)
    return [operand.strip() for operand in found]
