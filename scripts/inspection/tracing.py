"""Works out what one turn of a loop touches: how far it advances, and what it spills."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType

from . import arm, x86
from .control_flow import Loop
from .disassembly import Function
from .symbolic import Access, Machine, Value, unknown
from .targets import X86_64

MAY_ACCESS = re.compile(r"[([{]")
CONSTANT_POOLS: list[object] = [unknown("%rip").terms, unknown("pc").terms]


@dataclass(frozen=True)
class TracedLoop:
    loop: Loop
    advances: list[int]  # in bytes, of each array that it walks by a constant
    widths: list[int]  # the bytes that a turn covers of each row, where it walks down rows
    written: int  # the bytes that it stores in those rows
    spills: list[Access]  # to and from fixed places on the stack
    work: int  # instructions on vector or floating-point registers, outside any inner loop
    depth: int = 0  # how many loops surround it


def architecture_of(function: Function) -> ModuleType:
    return x86 if function.target is X86_64 else arm


def stack_of(function: Function) -> list[object]:
    """The terms of an address that is a fixed place on the stack."""
    architecture = architecture_of(function)
    frames = (architecture.SETS_FRAME_POINTER.fullmatch(str(i)) for i in function.instructions[:6])
    registers = [architecture.STACK_POINTER, *(frame[1] for frame in frames if frame)]
    return [unknown(register).terms for register in registers]


def bytes_covered(accesses: list[Access]) -> int:
    return len({a.address.constant + i for a in accesses for i in range(a.size)})


def is_pointer(access: Access) -> bool:
    """A walk along a table of rows says nothing of the elements."""
    return access.size == 8 and not access.vector


def trace(function: Function, loop: Loop) -> TracedLoop:
    architecture = architecture_of(function)
    machine = Machine()
    turns = []
    followed = [i for i in loop.path if not architecture.ONLY_VECTORS.fullmatch(i.operands)]
    for _ in range(3):  # the first settles registers that lag one turn behind others
        machine.accesses = []
        for instruction in followed:
            architecture.execute(machine, instruction)
        turns.append(machine.accesses)

    stack = stack_of(function)
    arrays: dict[tuple[object, Value], list[Access]] = defaultdict(list)
    spills = []
    for access, next_turn in zip(turns[1], turns[2], strict=True):
        advance = next_turn.address - access.address
        if access.address.terms in stack:
            spills.append(access)
        elif access.address.terms not in CONSTANT_POOLS and not is_pointer(access):
            arrays[access.address.terms, advance].append(access)

    # Nothing moves in a loop over rows that the compiler knows to take only one.
    moving = [key for key in arrays if key[1] != Value()] or list(arrays)
    advances = [abs(by.constant) for _, by in moving if by.constant and not by.terms]
    widths = [bytes_covered(arrays[at, by]) for at, by in moving if by.terms or not by.constant]
    stores = (
        [access for access in arrays[at, by] if access.store] for at, by in moving if by.terms
    )
    written = sum(map(bytes_covered, stores))
    own = set(loop.path).difference(*(inner.body for inner in loop.inner))
    work = sum(bool(architecture.VECTOR.search(instruction.operands)) for instruction in own)
    return TracedLoop(loop, advances, widths, written, spills, work)


def trace_nest(
    function: Function, loops: list[Loop], outer: TracedLoop | None = None
) -> Iterator[TracedLoop]:
    """Yields each loop, and then those inside it."""
    for loop in loops:
        traced = trace(function, loop)
        if outer:
            # A compiler may thread one loop's branches into what looks like a nest.
            same = traced.advances and set(traced.advances) == set(outer.advances)
            traced = replace(traced, depth=outer.depth + (0 if same else 1))
        yield traced
        yield from trace_nest(function, loop.inner, traced)


def vector_bytes(function: Function, whole: int) -> list[int]:
    """What each instruction moves to or from an array, in pieces of at least `whole` bytes."""
    architecture, no_arrays = architecture_of(function), stack_of(function) + CONSTANT_POOLS
    counts = []
    for instruction in function.instructions:
        machine = Machine()
        if MAY_ACCESS.search(instruction.operands) and "mask" not in instruction.mnemonic:
            architecture.execute(machine, instruction)
        moves = (a for a in machine.accesses if a.vector and a.address.terms not in no_arrays)
        counts.append(sum(access.size for access in moves if access.size >= whole))
    return counts
