"""A module's interface, as its compiler laid it out."""

import struct
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from gpudiag.model.job import BindingKind, Stage
from gpudiag.shader.glsl.constants import OPERATORS
from gpudiag.shader.interface import (
    MOST_PORTS_IN_AN_ARRAY,
    Interface,
    Member,
    Port,
    Type,
    Variable,
    block_variables,
    in_array,
    merged_aliases,
)
from gpudiag.shader.spirv.capabilities import capability_name, matrix_name
from gpudiag.shader.spirv.module import Instruction, InvalidModule, instructions, text_of


class Op(IntEnum):
    Name = 5
    MemberName = 6
    EntryPoint = 15
    ExecutionMode = 16
    Capability = 17
    TypeBool = 20
    TypeInt = 21
    TypeFloat = 22
    TypeVector = 23
    TypeMatrix = 24
    TypeImage = 25
    TypeSampledImage = 27
    TypeArray = 28
    TypeRuntimeArray = 29
    TypeStruct = 30
    TypePointer = 32
    ConstantTrue = 41
    ConstantFalse = 42
    Constant = 43
    ConstantComposite = 44
    SpecConstantTrue = 48
    SpecConstantFalse = 49
    SpecConstant = 50
    SpecConstantComposite = 51
    SpecConstantOp = 52
    Variable = 59
    Decorate = 71
    MemberDecorate = 72
    ExecutionModeId = 331
    TypeCooperativeMatrixKHR = 4456


_SPEC_ID, _BUFFER_BLOCK, _ROW_MAJOR, _ARRAY_STRIDE, _MATRIX_STRIDE, _BUILT_IN = 1, 3, 4, 6, 7, 11
_NON_READABLE, _BINDING, _SET, _OFFSET = 25, 33, 34, 35
_WORKGROUP_SIZE, _LOCAL_SIZE, _LOCAL_SIZE_ID = 25, 17, 38
_UNIFORM_CONSTANT, _UNIFORM, _WORKGROUP, _PUSH_CONSTANT, _STORAGE_BUFFER, _DEVICE_ADDRESS = 0, 2, 4, 9, 12, 5349
_STAGES: dict[int, Stage] = {4: "fragment", 5: "compute"}
_DIMENSIONS = {(1, 0): "2D", (2, 0): "3D", (1, 1): "2DArray"}  # by Dim and Arrayed
_FORMATS = {
    1: "rgba32f",
    2: "rgba16f",
    3: "r32f",
    4: "rgba8",
    6: "rg32f",
    7: "rg16f",
    9: "r16f",
    13: "rg8",
    15: "r8",
    21: "rgba32i",
    22: "rgba16i",
    23: "rgba8i",
    24: "r32i",
    25: "rg32i",
    26: "rg16i",
    27: "rg8i",
    28: "r16i",
    29: "r8i",
    30: "rgba32ui",
    31: "rgba16ui",
    32: "rgba8ui",
    33: "r32ui",
    35: "rg32ui",
    36: "rg16ui",
    37: "rg8ui",
    38: "r16ui",
    39: "r8ui",
}
# The operations of OpSpecConstantOp that sizes are made with.
_SIGNS = {
    128: "+",
    130: "-",
    132: "*",
    134: "/",
    135: "/",
    137: "%",
    139: "%",
    166: "||",
    167: "&&",
    170: "==",
    171: "!=",
    172: ">",
    173: ">",
    174: ">=",
    175: ">=",
    176: "<",
    177: "<",
    178: "<=",
    179: "<=",
    194: ">>",
    195: ">>",
    196: "<<",
    197: "|",
    198: "^",
    199: "&",
}
_EXTRACT, _NOT, _SELECT = 81, 168, 169
# Instructions that read or derive a pointer, with its place among their operands.
_LOAD, _CHAINS = 61, (60, 65, 66, 83)
_POINTER_AT = {_LOAD: 2, 68: 2, **dict.fromkeys(_CHAINS, 2), 4457: 2, 5359: 2}
_STORE_AT = {62: 0, 63: 0, 99: 0, 228: 0, **dict.fromkeys((*range(229, 243), 6035), 2), 4458: 0, 5360: 0}
_MOST_NESTED_MEMBERS = 10_000
_UNKNOWN = Type()


@dataclass(frozen=True)
class Reflection:
    stage: Stage
    entry: str
    interface: Interface
    written: frozenset[str]  # the ports that it stores to


def reflect(code: bytes, specialization: Mapping[int, float], entry: str = "") -> Reflection:
    """Of the named entry point, or else the first. Raises InvalidModule."""
    return _reflect(code, tuple(specialization.items()), entry)


@lru_cache(64)
def _reflect(code: bytes, specialization: tuple[tuple[int, float], ...], entry: str) -> Reflection:
    try:
        return _Reader(instructions(code), dict(specialization)).reflection(entry)
    except (LookupError, ValueError, OverflowError, RecursionError, struct.error):
        raise InvalidModule("an instruction lacks an operand, or names something that is not there") from None


class _Reader:
    def __init__(self, module: list[Instruction], specialization: Mapping[int, float]) -> None:
        self._specialization = specialization
        self._by_opcode: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)
        for opcode, operands in module:
            self._by_opcode[opcode].append(operands)
        self._names = {target: text_of(words) for target, *words in self._by_opcode[Op.Name]}
        self._member_names = {(of, at): text_of(words) for of, at, *words in self._by_opcode[Op.MemberName]}
        self._marks = {(target, mark): (*rest, 0)[0] for target, mark, *rest in self._by_opcode[Op.Decorate]}
        self._member_marks = {
            (of, at, mark): (*rest, 0)[0] for of, at, mark, *rest in self._by_opcode[Op.MemberDecorate]
        }
        self._definitions: dict[int, Instruction] = {}  # of types
        self._types: dict[int, Type] = {}
        self._nested: defaultdict[int, int] = defaultdict(int)  # how many types each one holds, at all depths
        self._values: dict[int, tuple[float, ...]] = {}
        self._constants: list[Variable] = []
        self._roots: dict[int, int] = {}  # pointer or image: the variable that it comes from
        self._used: defaultdict[int, set[int]] = defaultdict(set)  # variable: its members that are used; -1 for all
        self._written: set[int] = set()
        for instruction in module:
            self._read(instruction)

    def _read(self, instruction: Instruction) -> None:
        opcode, operands = instruction
        if Op.TypeBool <= opcode <= Op.TypePointer:
            self._definitions[operands[0]] = instruction
            self._types[operands[0]] = self._type(opcode, operands[0], operands[1:])
        elif Op.ConstantTrue <= opcode <= Op.SpecConstantOp:
            self._read_constant(opcode, operands[0], operands[1], operands[2:])
        elif opcode == Op.Variable:
            self._roots[operands[1]] = operands[1]
        elif opcode in _POINTER_AT and (pointer := operands[_POINTER_AT[opcode]]) in self._roots:
            root = self._roots[operands[1]] = self._roots[pointer]
            if pointer == root:
                index = self._values.get(operands[3], (-1,)) if opcode in _CHAINS and len(operands) > 3 else (-1,)
                self._used[root].add(int(index[0]) if index else -1)
        elif opcode in _STORE_AT and (pointer := operands[_STORE_AT[opcode]]) in self._roots:
            self._written.add(self._roots[pointer])
            self._used[self._roots[pointer]].add(-1)

    def _type(self, opcode: int, result: int, operands: tuple[int, ...]) -> Type:
        if opcode == Op.TypeBool:
            return Type("b32")
        if opcode in (Op.TypeInt, Op.TypeFloat):
            # A float with an encoding of its own, such as bfloat16, is only bits to us.
            kind = "ui"[operands[1]] if opcode == Op.TypeInt else "u" if len(operands) > 1 else "f"
            return (
                Type(f"{kind}{operands[0]}")
                if operands[0] in (8, 16, 32, 64) and (kind, operands[0]) != ("f", 8)
                else _UNKNOWN
            )
        if opcode == Op.TypePointer:
            return Type("u64") if operands[0] == _DEVICE_ADDRESS else _UNKNOWN
        parts = operands if opcode == Op.TypeStruct else operands[:1]
        self._nested[result] = sum(self._nested[part] + 1 for part in parts)
        if not parts or self._nested[result] > _MOST_NESTED_MEMBERS:
            return _UNKNOWN
        inner = self._types.get(parts[0], _UNKNOWN)
        if opcode in (Op.TypeVector, Op.TypeMatrix):
            shape = (operands[1], 1) if opcode == Op.TypeVector else (inner.rows, operands[1])
            return Type(inner.scalar, *shape) if inner.scalar and 1 < operands[1] <= 4 else _UNKNOWN
        if opcode in (Op.TypeArray, Op.TypeRuntimeArray):
            length = self._values.get(operands[1]) if opcode == Op.TypeArray else None
            return Type(
                element=inner, count=int(length[0]) if length else 0, stride=self._marks.get((result, _ARRAY_STRIDE), 0)
            )
        if opcode == Op.TypeStruct:
            return Type(members=tuple(self._member(result, at, part) for at, part in enumerate(parts)))
        return _UNKNOWN

    def _member(self, of: int, at: int, type_id: int) -> Member:
        member = self._types.get(type_id, _UNKNOWN)
        if stride := self._member_marks.get((of, at, _MATRIX_STRIDE)):
            member = _with_matrix_stride(member, stride, (of, at, _ROW_MAJOR) in self._member_marks)
        name = self._member_names.get((of, at)) or f"member{at}"
        return Member(name, member, self._member_marks.get((of, at, _OFFSET), 0))

    def _read_constant(self, opcode: int, type_id: int, result: int, operands: tuple[int, ...]) -> None:
        declared = self._types.get(type_id, _UNKNOWN)
        value: tuple[float, ...] | None = None
        if opcode in (Op.ConstantTrue, Op.ConstantFalse, Op.SpecConstantTrue, Op.SpecConstantFalse):
            value = (opcode in (Op.ConstantTrue, Op.SpecConstantTrue),)
        elif opcode in (Op.Constant, Op.SpecConstant) and declared.scalar:
            value = _number(declared, operands)
        elif opcode in (Op.ConstantComposite, Op.SpecConstantComposite) and declared.scalar:
            value = tuple(self._values.get(part, (0,))[0] for part in operands) or None
        elif opcode == Op.SpecConstantOp:
            value = self._operation(operands[0], operands[1:])
        if value and (constant := self._marks.get((result, _SPEC_ID))) is not None:
            name = self._names.get(result) or f"constant{constant}"
            self._constants.append(Variable(name, declared, offset=constant, default=value))
            value = (self._specialization.get(constant, value[0]),)
        if value:
            self._values[result] = value

    def _operation(self, opcode: int, operands: tuple[int, ...]) -> tuple[float, ...] | None:
        try:
            if opcode == _EXTRACT:
                return (self._values[operands[0]][operands[1]],)
            values = [self._values[each][0] for each in operands]
            if opcode == _SELECT:
                return (values[1] if values[0] else values[2],)
            return (not values[0],) if opcode == _NOT else (OPERATORS[_SIGNS[opcode]](*values) % 2**32,)
        except (LookupError, ArithmeticError, TypeError, ValueError):
            return None

    def reflection(self, entry: str) -> Reflection:
        points = [(model, function, text_of(words)) for model, function, *words in self._by_opcode[Op.EntryPoint]]
        model, function, entry = next((point for point in points if entry in ("", point[2])), (-1, 0, entry))
        if model not in _STAGES:
            raise InvalidModule(f"it has no compute or fragment entry point {entry}".rstrip())
        found, ports, written = Interface(), [], set()
        for pointer, variable, storage, *_ in self._by_opcode[Op.Variable]:
            pointee = self._definitions[pointer].operands[2]
            if storage == _PUSH_CONSTANT:
                found = self._with_pushed(found, variable, self._types[pointee])
            elif storage == _WORKGROUP and variable in self._used:
                found = replace(found, shared_bytes=found.shared_bytes + self._types.get(pointee, _UNKNOWN).size)
            elif storage in (_UNIFORM_CONSTANT, _UNIFORM, _STORAGE_BUFFER):
                declared = self._ports(variable, pointee, storage)
                ports += declared
                written |= {port.name for port in declared if variable in self._written}
                if not declared and variable in self._used:
                    name = self._names.get(variable) or f"binding {self._marks.get((variable, _BINDING), 0)}"
                    found = replace(found, unbindable=f"{name}, a kind of binding that gpudiag cannot supply")
        interface = replace(
            found,
            ports=merged_aliases(ports),
            constants=tuple(self._constants),
            workgroup=self._workgroup(function),
            capabilities=self._capabilities(),
        )
        return Reflection(_STAGES[model], entry, interface, frozenset(written))

    def _capabilities(self) -> tuple[str, ...]:
        names = [capability_name(operands[0]) for operands in self._by_opcode[Op.Capability]]
        for _, component, _, *shape in self._by_opcode[Op.TypeCooperativeMatrixKHR]:
            if all(each in self._values for each in shape):
                rows, columns, use = (int(self._values[each][0]) for each in shape)
                names.append(matrix_name(use, rows, columns, self._types[component].scalar))
        return tuple(names)

    def _with_pushed(self, found: Interface, variable: int, block: Type) -> Interface:
        indices = self._used.get(variable, set())
        used = None if -1 in indices else {member.name for at, member in enumerate(block.members) if at in indices}
        return replace(found, pushed=block_variables(block, self._names.get(variable, ""), used))

    def _ports(self, variable: int, type_id: int, storage: int) -> list[Port]:
        array = self._types.get(type_id, _UNKNOWN)
        type_id = self._definitions[type_id].operands[1] if array.element else type_id
        slot, group = (self._marks.get((variable, mark), 0) for mark in (_BINDING, _SET))
        name, declared = self._names.get(variable, ""), self._types.get(type_id, _UNKNOWN)
        unnamed = f"binding{group}_{slot}" if group else f"binding{slot}"
        if storage == _UNIFORM_CONSTANT:
            port = self._texture_port(name or unnamed, type_id)
        else:
            kind: BindingKind = (
                "block" if storage == _UNIFORM and (type_id, _BUFFER_BLOCK) not in self._marks else "storage"
            )
            last = self._member_names.get((type_id, len(declared.members) - 1))
            port = Port(
                name or last or unnamed, kind, 0, declared, block=self._names.get(type_id) or unnamed, prefix=name
            )
        if not port or (array.element and not 0 < array.count <= MOST_PORTS_IN_AN_ARRAY):
            return []
        write_only = (variable, _NON_READABLE) in self._marks or (type_id, 0, _NON_READABLE) in self._member_marks
        port = replace(port, slot=slot, set=group, used=variable in self._used, write_only=write_only)
        return in_array(port, array.count) if array.element else [port]

    def _texture_port(self, name: str, type_id: int) -> Port | None:
        opcode, operands = self._definitions.get(type_id, (0, ()))
        is_sampled = opcode == Op.TypeSampledImage
        opcode, operands = self._definitions[operands[1]] if is_sampled else (opcode, operands)
        if opcode != Op.TypeImage:
            return None
        _, scalar, dimension, _, arrayed, multisampled, usage, texel_format, *_ = operands
        if (dimension, arrayed) not in _DIMENSIONS or multisampled or not (is_sampled or usage == 2):
            return None
        texel = Type(self._types[scalar].scalar or "f32", 4)
        dimensions, named_format = _DIMENSIONS[dimension, arrayed], _FORMATS.get(texel_format, "")
        return Port(name, "sampler" if is_sampled else "image", 0, texel, dimensions=dimensions, format=named_format)

    def _workgroup(self, function: int) -> tuple[int, ...]:
        sizes: list[float] = [1, 1, 1]
        for target, mode, *given in (*self._by_opcode[Op.ExecutionMode], *self._by_opcode[Op.ExecutionModeId]):
            if target == function and mode in (_LOCAL_SIZE, _LOCAL_SIZE_ID):
                sizes = [self._values.get(each, (1,))[0] if mode == _LOCAL_SIZE_ID else each for each in given]
        for (target, mark), built_in in self._marks.items():
            if (mark, built_in) == (_BUILT_IN, _WORKGROUP_SIZE):
                sizes = list(self._values.get(target, sizes))
        x, y, z = map(int, sizes)
        return x, y, z


def _number(declared: Type, words: tuple[int, ...]) -> tuple[float, ...]:
    data = struct.pack(f"<{len(words)}I", *words)[: declared.scalar_bytes]
    if declared.scalar[0] == "f":
        return struct.unpack({2: "<e", 4: "<f", 8: "<d"}[declared.scalar_bytes], data)
    return (int.from_bytes(data, "little", signed=declared.scalar[0] == "i"),)


def _with_matrix_stride(member: Type, stride: int, row_major: bool) -> Type:
    if member.element:
        return replace(member, element=_with_matrix_stride(member.element, stride, row_major))
    return replace(member, stride=stride, row_major=row_major)
