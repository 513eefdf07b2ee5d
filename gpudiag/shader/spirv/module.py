"""A SPIR-V module's instructions."""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gpudiag.errors import BadInput

MAGIC = b"\x03\x02\x23\x07"
MOST_MODULE_BYTES = 8_000_000
_HEADER_WORDS = 5
_OP_SOURCE_CONTINUED, _OP_SOURCE, _OP_STRING, _OP_FUNCTION_END, _OP_MODULE_PROCESSED = 2, 3, 7, 56, 330
_LONGEST_TEXT = 4 * 65_532  # an instruction has at most 65,535 words


class Instruction(NamedTuple):
    opcode: int
    operands: tuple[int, ...]

    def encoded(self) -> bytes:
        words = ((1 + len(self.operands)) << 16 | self.opcode, *self.operands)
        return struct.pack(f"<{len(words)}I", *words)


class InvalidModule(BadInput):
    def __init__(self, problem: str) -> None:
        super().__init__(f"It is not a whole SPIR-V module: {problem}.")


def instructions(code: bytes) -> list[Instruction]:
    """Raises InvalidModule."""
    if not code.startswith(MAGIC) or len(code) % 4:
        raise InvalidModule("it does not start as one does" if not code.startswith(MAGIC) else "it is cut short")
    words = struct.unpack(f"<{len(code) // 4}I", code)
    found, at = [], _HEADER_WORDS
    while at < len(words):
        length = words[at] >> 16
        if not 0 < length <= len(words) - at:
            raise InvalidModule(f"the instruction at byte {4 * at:,} has a wrong length")
        found.append(Instruction(words[at] & 0xFFFF, words[at + 1 : at + length]))
        at += length
    if not any(each.opcode == _OP_FUNCTION_END for each in found[-8:]):
        raise InvalidModule("it is cut short")
    return found


def rebuilt(code: bytes, changed: Sequence[Instruction]) -> bytes:
    return code[: 4 * _HEADER_WORDS] + b"".join(each.encoded() for each in changed)


def without_source(code: bytes, clean: Callable[[str], str]) -> bytes:
    """With no embedded source or compiler options. Its strings have to stay: a source is blanked, and a name
    cleaned."""
    kept = []
    for opcode, operands in instructions(code):
        if opcode == _OP_STRING:
            text = text_of(operands[1:])
            operands = (*operands[:1], *words_of("" if "\n" in text else clean(text)))
        if opcode not in (_OP_SOURCE_CONTINUED, _OP_MODULE_PROCESSED):
            kept.append(Instruction(opcode, operands[:3] if opcode == _OP_SOURCE else operands))
    return rebuilt(code, kept)


def version_of(code: bytes) -> int:
    """13 for SPIR-V 1.3."""
    return 10 * code[6] + code[5]


def text_of(words: Sequence[int]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


def words_of(text: str) -> tuple[int, ...]:
    data = text.encode()[:_LONGEST_TEXT]
    data += bytes(4 - len(data) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)
