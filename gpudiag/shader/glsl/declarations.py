"""A shader's interface, read from its tree. It needs no compiler, so it serves OpenGL and the suite's own shaders."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice

from gpudiag.model.job import TEXELS, BindingKind
from gpudiag.shader.glsl.blocks import laid_out, row_major
from gpudiag.shader.glsl.constants import Numbers, converted, evaluate, whole_number, written_out
from gpudiag.shader.glsl.syntax import Node
from gpudiag.shader.glsl.tree import Tree, qualifiers, settings
from gpudiag.shader.interface import (
    MOST_NUMBERS,
    MOST_PORTS_IN_AN_ARRAY,
    MOST_VARIABLES,
    Interface,
    Member,
    Output,
    Port,
    Type,
    Variable,
    Varying,
    block_variables,
    in_array,
    merged_aliases,
    type_named,
)

_MOST_NESTED_MEMBERS = 10_000  # structs of structs can double with each line
_OPAQUE: dict[str, tuple[BindingKind, str, str]] = {
    f"{prefix}{kind}{dimensions}": (kind, scalar, dimensions)
    for prefix, scalar in (("", "f32"), ("i", "i32"), ("u", "u32"))
    for kind in ("sampler", "image")
    for dimensions in ("2D", "3D", "2DArray")
}
_VULKAN_ONLY = ("push_constant", "constant_id", "set", *(f"local_size_{axis}_id" for axis in "xyz"))
_WRITING_CALLS = {"atomic": 0, "imageStore": 0, "imageAtomic": 0, "coopMatStore": 1}  # by prefix: the argument
_RULES, _ORDERS = ("std140", "std430", "scalar", "packed"), ("row_major", "column_major")
_INTERPOLATIONS = ("flat", "noperspective", "smooth", "centroid")
_UNKNOWN = Type()


def interface_of(tree: Tree, specialization: Mapping[int, float]) -> Interface:
    reader = _Reader(tree, specialization)
    for declaration in tree.declarations:
        reader.read(declaration)
    return reader.interface()


def written_names(tree: Tree) -> set[str]:
    """The variables that something is stored in."""
    places = []
    for node in tree.walk():
        if node.kind == "assign" or (node.kind in ("prefix", "postfix") and node.text in ("++", "--")):
            places.append(node.children[0])
        elif node.kind == "call":
            callee, *arguments = node.children
            at = next((at for prefix, at in _WRITING_CALLS.items() if callee.text.startswith(prefix)), len(arguments))
            places += arguments[at : at + 1]
    return {next(node.text for node in place.walk() if not node.children) for place in places}


def _last_of(kind: Sequence[str], words: Sequence[str]) -> str:
    return next(word for word in reversed(words) if word in kind)


class _Reader:
    def __init__(self, tree: Tree, specialization: Mapping[int, float]) -> None:
        self._tree, self._specialization = tree, specialization
        self._names: dict[str, Numbers] = {}
        self._structs: dict[str, tuple[Type, int]] = {}  # each with the number of members at all depths
        self._ports: list[Port] = []
        self._sizes: list[Variable] = []  # the workgroup's, where they are specialization constants
        self._outputs: dict[int, Output] = {}
        self._defaults: dict[str, list[str]] = {"uniform": [], "buffer": []}  # settings that later blocks inherit
        self._found = Interface()

    def interface(self) -> Interface:
        taken = {port.slot + port.index for port in self._ports if port.slot >= 0}
        spare = (slot for slot in count() if slot not in taken)
        # Samplers and images come first.
        ports = sorted(self._ports, key=lambda port: bool(port.block))
        if sorted(self._outputs) != list(range(len(self._outputs))):
            self._note(unbindable="outputs whose locations do not count up from 0")
        ports = [replace(port, slot=next(spare) - port.index) if port.slot < 0 else port for port in ports]
        outputs = tuple(self._outputs[location] for location in sorted(self._outputs))
        if not outputs and not self._tree.mentions.isdisjoint(("gl_FragColor", "gl_FragData")):
            outputs = (Output("gl_FragColor", Type("f32", 4)),)
        constants = (*self._found.constants, *self._sizes)
        return replace(self._found, ports=merged_aliases(ports), outputs=outputs, constants=constants)

    def read(self, declaration: Node) -> None:
        words, layout = qualifiers(declaration), settings(declaration)
        if vulkan_only := next((name for name in _VULKAN_ONLY if name in layout), ""):
            self._note(vulkan_only=vulkan_only)
        if "in" in words and any(name.startswith("local_size") for name in layout):
            self._read_workgroup(layout)
        if "precision" in words or "buffer_reference" in layout:
            return
        for storage in words & self._defaults.keys() if not declaration.all("block", "type") else ():
            self._defaults[storage] += layout
        for block in declaration.all("block"):
            if words & self._defaults.keys():
                self._read_block(declaration, block)
            elif "in" in words and any(
                node.text in self._tree.mentions for node in declaration.walk() if node.kind == "declarator"
            ):
                self._note(unbindable=f"the block {block.text} from a vertex shader, and gpudiag's gives only one vec2")
        for specifier in declaration.all("type"):
            base = self._type(specifier)
            for declarator in declaration.all("declarator"):
                declared = self._array(base, declarator)
                if "uniform" in words and specifier.text in _OPAQUE:
                    self._read_opaque(declarator.text, specifier.text, declared, declaration)
                else:
                    self._read_variable(declarator, declared, words, layout)

    def _note(self, **fields: object) -> None:
        self._found = replace(self._found, **fields)  # type: ignore[arg-type]

    def _number(self, node: Node | None, otherwise: int) -> int:
        value = whole_number(node, self._names) if node else None
        return otherwise if value is None or value < 0 else value

    def _read_workgroup(self, layout: Mapping[str, Node | None]) -> None:
        sizes = []
        for axis, before in zip("xyz", self._found.workgroup, strict=True):
            constant = self._number(layout.get(f"local_size_{axis}_id"), -1)
            size = self._number(layout.get(f"local_size_{axis}"), before)
            sizes.append(int(self._specialization.get(constant, size)))
            if constant >= 0:
                variable = Variable(f"constant{constant}", Type("u32"), offset=constant, default=(size,))
                self._sizes.append(variable)
        self._note(workgroup=tuple(sizes))

    def _type(self, specifier: Node, inherited: Mapping[str, Node | None] = {}) -> Type:
        base = type_named(specifier.text) or self._structs.get(specifier.text, (_UNKNOWN, 0))[0]
        if declared := specifier.all("declaration"):
            inner = (
                self._structs.get(each.text, (_UNKNOWN, 0))[1] + 1
                for node in declared
                for each in node.all("type")
                for _ in node.all("declarator")
            )
            nested = sum(inner)
            members = (member for node in declared for member in self._members(node, inherited))
            base = Type(members=tuple(members)) if nested <= _MOST_NESTED_MEMBERS else _UNKNOWN
            self._structs[specifier.text] = base, nested
        return self._array(base, specifier)

    def _members(self, declaration: Node, inherited: Mapping[str, Node | None]) -> list[Member]:
        layout = {**inherited, **(own := settings(declaration))}
        by_rows = _last_of(_ORDERS, ["column_major", *inherited, *own]) == "row_major"
        offset, align = self._number(layout.get("offset"), 0), self._number(layout.get("align"), 1) or 1
        types = (
            (each.text, self._array(self._type(specifier), each))
            for specifier in declaration.all("type")
            for each in declaration.all("declarator")
        )
        return [Member(name, row_major(kind) if by_rows else kind, offset, align) for name, kind in types]

    def _array(self, element: Type, declared: Node) -> Type:
        for size in reversed(declared.all("size")):
            element = Type(element=element, count=self._number(size.children[0] if size.children else None, 0))
        return element

    def _read_variable(
        self, declarator: Node, declared: Type, words: set[str], layout: Mapping[str, Node | None]
    ) -> None:
        name, found, used = declarator.text, self._found, declarator.text in self._tree.mentions
        initializer = next((value.children[0] for value in declarator.all("value")), None)
        if "const" in words and initializer:
            self._read_constant(name, declared, initializer, self._number(layout.get("constant_id"), -1))
        elif "uniform" in words:
            self._read_uniform(name, declared, initializer)
        elif "shared" in words and used:
            self._note(shared_bytes=found.shared_bytes + declared.size)
        elif "out" in words and declared.innermost.scalar:
            location = self._number(layout.get("location"), len(self._outputs))
            for index in range(min(declared.count or 1, MOST_PORTS_IN_AN_ARRAY)):
                self._outputs[location + index] = Output(
                    f"{name}[{index}]" if declared.element else name, declared.innermost
                )
        elif words & {"in", "varying"}:
            place = [f"layout(location = {self._number(layout['location'], 0)})"] if "location" in layout else []
            repeated = " ".join([*place, *(word for word in _INTERPOLATIONS if word in words)])
            self._note(varyings=(*found.varyings, Varying(name, declared, used, repeated)))

    def _read_constant(self, name: str, declared: Type, initializer: Node, constant: int) -> None:
        """Only scalars and vectors, which are all that sizes are made of: arrays of arrays can double with each
        line."""
        value = evaluate(initializer, self._names) if declared.scalar and declared.columns == 1 else None
        if not value or len(value) != declared.rows:
            return
        with suppress(ArithmeticError, ValueError):  # an infinity is no integer
            value = converted(value, declared)
            self._names[name] = (self._specialization[constant],) if constant in self._specialization else value
            if constant >= 0:
                self._note(constants=(*self._found.constants, Variable(name, declared, offset=constant, default=value)))

    def _read_uniform(self, name: str, declared: Type, initializer: Node | None) -> None:
        known, used, value = (
            self._found.uniforms,
            name in self._tree.mentions,
            written_out(initializer) if initializer else None,
        )
        if declared.element and not declared.count and value and declared.element.scalar:
            declared = replace(declared, count=len(value) // (declared.element.rows * declared.element.columns))
        parts = list(islice(declared.variables(name), MOST_VARIABLES - len(known)))
        if not (
            parts
            and all(part.numbers for part in parts)
            and sum(each.numbers for each in (*known, *parts)) <= MOST_NUMBERS
        ):
            parts = []
            if used:
                self._note(unbindable=f"the uniform {name}, of a kind or size that gpudiag cannot set")
        numbers = iter(value if value and len(value) == sum(part.numbers for part in parts) else ())
        for part in parts:
            default = tuple(islice(numbers, part.numbers)) if initializer else None
            known += (replace(part, used=used, default=default, optional=True),)
        self._note(uniforms=known)

    def _read_opaque(self, name: str, type_name: str, declared: Type, declaration: Node) -> None:
        kind, scalar, dimensions = _OPAQUE[type_name]
        texel_format = next((each for each in settings(declaration) if each in TEXELS), "")
        port = Port(name, kind, -1, Type(scalar, 4), dimensions=dimensions, format=texel_format)
        self._add_ports(replace(port, used=name in self._tree.mentions), declared, declaration)

    def _read_block(self, declaration: Node, block: Node) -> None:
        layout, instances = settings(declaration), declaration.all("declarator")
        is_uniform = "uniform" in qualifiers(declaration) and "push_constant" not in layout
        words = [*self._defaults["uniform" if is_uniform else "buffer"], *layout]
        rule, order = (
            _last_of(_RULES, ["std140" if is_uniform else "std430", *words]),
            _last_of(_ORDERS, ["column_major", *words]),
        )
        members = laid_out(self._type(block, {order: None, "align": layout.get("align")}), rule)
        prefix = instances[0].text if instances else ""
        if "push_constant" in layout:
            self._note(pushed=block_variables(members, prefix, self._tree.mentions))
            return
        names = [prefix] if prefix else [member.name for member in members.members] or [block.text]
        used = not self._tree.mentions.isdisjoint(names)
        port = Port(
            names[-1], "block" if is_uniform else "storage", -1, members, block=block.text, prefix=prefix, used=used
        )
        self._add_ports(
            replace(port, packed=rule == "packed"),
            self._array(_UNKNOWN, instances[0]) if instances else _UNKNOWN,
            declaration,
        )

    def _add_ports(self, port: Port, declared: Type, declaration: Node) -> None:
        layout = settings(declaration)
        slot, group = self._number(layout.get("binding"), -1), self._number(layout.get("set"), 0)
        port = replace(port, slot=slot, set=group, write_only="writeonly" in qualifiers(declaration))
        if "binding" not in layout:
            self._note(unnumbered=port.name)
        if not declared.element:
            self._ports.append(port)
        elif 0 < declared.count <= MOST_PORTS_IN_AN_ARRAY:
            self._ports += in_array(port, declared.count)
        elif port.used:
            self._note(unbindable=f"{port.name}, an array of bindings with no small, fixed length")
