"""What an x86-64 instruction, in AT&T syntax, does to integer registers and memory."""

import re
from functools import cache

from .disassembly import Instruction
from .symbolic import Access, Machine, Value, split_operands

VECTOR = re.compile(r"%([xyz])mm")
ONLY_VECTORS = re.compile(r"[^(]*%[xyz]mm[^,(]*")  # touches no memory, and writes a vector
SETS_FRAME_POINTER = re.compile(r"movq %rsp, %(rbp)")
STACK_POINTER = "rsp"

MEMORY = re.compile(r"\*?(?:%\ws:)?(-?\w+)?\((%\w+)?(?:,(%\w+)(?:,(\d))?)?\)")
NO_EFFECT = re.compile(r"nop|prefetch|j|call|push|data16|cs$|vzero")
ONLY_READS = re.compile(r"(cmp|test|bt)[bwlq]$")
REGISTER_BYTES = {"x": 16, "y": 32, "z": 64}
SUFFIX_BYTES = {"b": 1, "w": 2, "l": 4, "q": 8}
# The bytes that a vector instruction touches, where they are fewer than its widest register's.
FIXED_BYTES = [
    (r"p(insr|extr|broadcast)b", 1),
    (r"p(insr|extr|broadcast)w", 2),
    (r"ss[lq]?\b|movd\b|p(insr|extr|broadcast)d|(insert|extract)ps|{1to", 4),
    (r"sd\b|movq|mov[lh]p|p(insr|extr|broadcast)q", 8),
    (r"[fi](128|32x4|64x2)", 16),
    (r"[fi](32x8|64x4)", 32),
]
NARROWING = [(r"pmov[sz]xwd|pmov(us|s)?dw|ph2ps|ps2ph", 2), (r"pmov[sz]xbd|pmov(us|s)?db", 4)]


@cache
def full_register(name: str) -> str:
    """%eax, %ax and %al are all rax."""
    if numbered := re.match(r"%(r\d+)", name):
        return numbered[1]
    legacy = re.fullmatch(r"%[re]?(?:([abcd])[xlh]|(si|di|bp|sp)l?)", name)
    return f"r{legacy[2] or legacy[1] + 'x'}" if legacy else name


@cache
def access_size(instruction: Instruction) -> int:
    widths = [REGISTER_BYTES[letter] for letter in VECTOR.findall(instruction.operands)]
    if not widths:
        extends = re.fullmatch(r"mov[sz]([bwl])[wlq]", instruction.mnemonic)
        return SUFFIX_BYTES.get(extends[1] if extends else instruction.mnemonic[-1], 8)
    text = str(instruction)
    ratio = next((ratio for pattern, ratio in NARROWING if re.search(pattern, text)), 1)
    fixed = (size for pattern, size in FIXED_BYTES if re.search(pattern, text))
    return next(fixed, max(widths) // ratio)


def address_of(machine: Machine, operand: str) -> Value | None:
    match = MEMORY.match(operand)
    if not match:
        return None
    address = Value(int(match[1] or "0", 0))
    for register, scale in (match[2], 1), (match[3], int(match[4] or 1)):
        if register:
            address += machine.read(full_register(register)) * scale
    return address


def value_of(machine: Machine, operand: str) -> Value:
    if re.fullmatch(r"\$-?(0x[0-9a-f]+|\d+)", operand):
        return Value(int(operand[1:], 0))
    address = address_of(machine, operand)
    return machine.load(address) if address else machine.read(full_register(operand))


def result_of(machine: Machine, mnemonic: str, operands: list[str]) -> Value:
    operation = mnemonic[:-1] if mnemonic[-1] in "lq" else ""
    source, old = value_of(machine, operands[0]), value_of(machine, operands[-1])
    match operation:
        case "mov" | "movsl":
            return source
        case "lea":
            return address_of(machine, operands[0]) or machine.opaque()
        case "add":
            return old + source
        case "sub":
            return old - source
        case "inc" | "dec":
            return old + Value(1 if operation == "inc" else -1)
        case "shl" if not source.terms:
            return old * (1 << source.constant % 64)
    return machine.opaque()


def execute(machine: Machine, instruction: Instruction) -> None:
    mnemonic, operands = instruction.mnemonic, split_operands(instruction.operands)
    if not operands or NO_EFFECT.match(mnemonic):
        return
    writes = not ONLY_READS.match(mnemonic)
    destination = address_of(machine, operands[-1])
    for operand in operands:
        address = destination if operand is operands[-1] else address_of(machine, operand)
        if address and not mnemonic.startswith("lea"):
            vector = bool(VECTOR.search(instruction.operands))
            store = writes and operand is operands[-1]
            machine.accesses.append(
                Access(instruction.address, address, access_size(instruction), vector, store)
            )
    if writes and destination:
        machine.memory[destination] = result_of(machine, mnemonic, operands)
    elif writes and not VECTOR.match(operands[-1]):
        machine.registers[full_register(operands[-1])] = result_of(machine, mnemonic, operands)
