"""What an AArch64 or ARMv7 instruction does to integer registers and memory."""

import re

from .control_flow import BRANCH, CALL
from .disassembly import Instruction
from .symbolic import Access, Machine, Value, split_operands

VECTOR = re.compile(r"\b[vqdshb]\d+\b")
ONLY_VECTORS = re.compile(r"[vqds]\d[^[]*")  # touches no memory, and writes a vector
SETS_FRAME_POINTER = re.compile(r"(?:mov|add) (x29|r7|r11), sp\b.*")
STACK_POINTER = "sp"

NO_EFFECT = re.compile(r"cmp|cmn|ccm|tst|teq|prf|pld|nop|it[te]*$|v?push|v?pop")
MOVES_DATA = re.compile(r"v?(ld|st)(?:[1-4]|u?r|n?p|m)")
REGISTER_BYTES = {"q": 16, "x": 8, "d": 8, "s": 4, "w": 4, "r": 4, "l": 4, "h": 2, "b": 1}


def full_register(name: str) -> str:
    return re.sub(r"^w(?=\d)", "x", name.removesuffix("!"))


def value_of(machine: Machine, operands: list[str]) -> Value:
    """Of an immediate or a register, and the shift that may follow it."""
    first = operands[0]
    if re.fullmatch(r"#-?(0x[0-9a-f]+|\d+)", first):
        value = Value(int(first[1:], 0))
    else:
        value = machine.read(full_register(first))
    if len(operands) == 1:
        return value
    shift = re.fullmatch(r"(?:lsl|[su]xt[wx])(?: #(\w+))?", operands[1])
    return value * (1 << int(shift[1] or "0", 0)) if shift else machine.opaque()


def data_size(mnemonic: str, operand: str) -> int:
    """The bytes that move for one register, or one list of them in braces."""
    if narrow := re.fullmatch(r"(?:ld|st)u?rs?([bhw])", mnemonic.split(".")[0]):
        return REGISTER_BYTES[narrow[1]]
    size = 0
    for register in split_operands(operand.strip("{ ").split("}")[0]):
        if lanes := re.fullmatch(r"v\d+\.(\d*)(\w)", register):
            size += REGISTER_BYTES[lanes[2]] * (1 if "1r" in mnemonic else int(lanes[1] or 1))
        elif "[" in register:  # one lane of ARMv7
            size += int(mnemonic.split(".")[-1]) // 8
        else:
            size += REGISTER_BYTES.get(register[0], 4)
    return size


def move_data(machine: Machine, instruction: Instruction, store: bool) -> None:
    mnemonic, operands = instruction.mnemonic, split_operands(instruction.operands)
    multiple = re.match(r"v?(ld|st)m", mnemonic)
    at = next((i for i, operand in enumerate(operands) if operand[0] == "["), 0)
    if not at and not multiple:  # a literal
        machine.registers[full_register(operands[0])] = machine.opaque()
        return
    data, after = (operands[1:], []) if multiple else (operands[:at], operands[at + 1 :])
    sizes = [data_size(mnemonic, operand) for operand in data]
    base, *offset = split_operands(re.sub(r"[][!]|:\d+", "", operands[at]))
    base = full_register(base)
    address = machine.read(base) + (value_of(machine, offset) if offset else Value())

    if after:
        machine.registers[base] = address + value_of(machine, after)
    elif operands[at].endswith("!"):
        moved = 0 if offset else sum(sizes) * (-1 if "db" in mnemonic else 1)
        machine.registers[base] = address + Value(moved)
    for operand, size in zip(data, sizes, strict=True):
        vector = bool(VECTOR.search(operand))
        machine.accesses.append(Access(instruction.address, address, size, vector, store))
        if store:
            machine.memory[address] = machine.read(full_register(operand))
        else:
            machine.registers[full_register(operand)] = machine.load(address)
        address += Value(size)


def result_of(machine: Machine, mnemonic: str, operands: list[str]) -> Value:
    operation = re.sub(r"[sw]?(\.w)?$", "", mnemonic, count=1)
    if operation == "mov":
        return value_of(machine, operands[1:])
    # Thumb leaves out a first source that is also the destination.
    sources = operands if len(operands) == 2 else operands[1:]
    if operation in ("add", "sub", "lsl"):
        a, b = value_of(machine, sources[:1]), value_of(machine, sources[1:])
        if operation != "lsl":
            return a + b if operation == "add" else a - b
        if not b.terms:
            return a * (1 << b.constant % 64)
    return machine.opaque()


def execute(machine: Machine, instruction: Instruction) -> None:
    mnemonic, operands = instruction.mnemonic, split_operands(instruction.operands)
    if move := MOVES_DATA.match(mnemonic):
        move_data(machine, instruction, store=move[1] == "st")
    elif operands and not (
        NO_EFFECT.match(mnemonic) or BRANCH.fullmatch(mnemonic) or CALL.fullmatch(mnemonic)
    ):
        machine.registers[full_register(operands[0])] = result_of(machine, mnemonic, operands)
