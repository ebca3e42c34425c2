"""Reads functions out of an object file, a library or a program, with llvm-nm and llvm-objdump."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from .targets import TARGETS, WASM, Target
from .tools import InspectionError, llvm, run

MEMBER = re.compile(r"^.*:\tfile format (\S+)$", re.MULTILINE)
LABEL = re.compile(r"^([0-9a-f]+) <(.+)>:$", re.MULTILINE)
INSTRUCTION = re.compile(r"^ *([0-9a-f]+): ([0-9a-f ]+)\t(.*)$", re.MULTILINE)
COMMENT = re.compile(r"\s(# |@ |// ).*")
REMEDY = "pass an object file, a library or a program that still has its symbols"


@dataclass(frozen=True)
class Instruction:
    address: int
    mnemonic: str
    operands: str

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}".strip()


@dataclass(frozen=True)
class Function:
    name: str
    target: Target
    code: bytes
    listing: str
    instructions: list[Instruction]


def function_sizes(path: Path) -> dict[str, int]:
    symbols = run(llvm("nm"), "--defined-only", "--print-size", path.absolute(), remedy=REMEDY)
    found = re.findall(r"^[0-9a-f]+ ([0-9a-f]+) [TtWw] (.+)$", symbols, re.MULTILINE)
    return {name: int(size, 16) for size, name in found}


def objdump(path: Path, *options: str) -> Iterator[tuple[str, str]]:
    """Yields the file format and the text of each member of an archive, or of a lone file."""
    parts = MEMBER.split(run(llvm("objdump"), *options, path.absolute(), remedy=REMEDY))
    return zip(parts[1::2], parts[2::2], strict=True)


def target_of_format(path: Path, file_format: str) -> Target:
    for target in TARGETS.values():
        if target.file_format == file_format:
            return target
    raise InspectionError(f"{path} is {file_format}; pass ELF for x86-64 or Arm, or WebAssembly")


def wasm_code(path: Path, member: int, start: int, size: int) -> bytes:
    """The disassembly leaves out the bytes that declare a function's locals."""
    _, contents = list(objdump(path, "--full-contents", "--section=CODE"))[member]
    rows = re.findall(r"^ ([0-9a-f]+) ([0-9a-f ]{35})", contents, re.MULTILINE)
    section = bytes.fromhex("".join(digits for _, digits in rows))
    return section[start - int(rows[0][0], 16) :][:size]


def parse_instructions(listing: str) -> tuple[list[Instruction], bytes]:
    instructions, code = [], bytearray()
    for address, words, text in INSTRUCTION.findall(listing):
        mnemonic, _, operands = " ".join(COMMENT.sub("", text).split()).partition(" ")
        instructions.append(Instruction(int(address, 16), mnemonic, operands))
        code += b"".join(bytes.fromhex(word)[::-1] for word in words.split())
    return instructions, bytes(code)


def listing_from(label: re.Match[str], size: int) -> str:
    """Up to the function's end. One with no size, as assembly may have, runs to its section's."""
    end = int(label[1], 16) + (size or math.inf)
    last = label.end()
    for line in INSTRUCTION.finditer(label.string, label.end()):
        if int(line[1], 16) >= end:
            break
        last = line.end()
    return label.string[label.start() : last] + "\n"


def read_functions(path: Path, sizes: dict[str, int], *options: str) -> Iterator[Function]:
    members = objdump(path, "--reloc", "--disassemble-zeroes", *options)
    for member, (file_format, text) in enumerate(members):
        target = target_of_format(path, file_format)
        for section in text.split("\nDisassembly of section "):
            for label in LABEL.finditer(section):
                if (name := label[2]) in sizes:
                    listing = listing_from(label, sizes[name])
                    instructions, code = parse_instructions(listing)
                    if target is WASM:
                        code = wasm_code(path, member, int(label[1], 16), sizes[name])
                    yield Function(name, target, code, listing, instructions)


def disassemble(path: Path, names: Collection[str]) -> list[Function]:
    """Returns those of the named functions that the file defines."""
    sizes = {name: size for name, size in function_sizes(path).items() if name in names}
    if not sizes:
        return []
    functions = list(read_functions(path, sizes, *(f"--disassemble-symbols={n}" for n in sizes)))
    if any(len(function.code) != sizes[function.name] for function in functions):
        # By name is quick in a large file, but stops at any label or literal pool in a function.
        return list(read_functions(path, sizes, "--disassemble", "--show-all-symbols"))
    return functions
