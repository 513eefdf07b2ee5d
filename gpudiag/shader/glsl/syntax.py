"""GLSL's grammar: from preprocessed tokens to nodes that know their place in the text.

It is as lenient as it can be, since the compiler has the last word on what is valid. It is our own because
tree-sitter's GLSL grammar fails on `precision highp float;`, on `layout(...) in;` and on `in highp vec4` parameters.

| kind | text | children |
|---|---|---|
| declaration | | qualifiers, layouts, a type or a block, declarators |
| layout, setting | the setting's name | settings; a setting's value |
| type, block | its name | member declarations, sizes |
| declarator | its name | sizes, then a `value` with the initializer |
| size | | the length, unless it is left open |
| statement | `{`, `if`, `for`, `while`, `do`, `switch`, `case`, `return`, ..., or `;` | its parts, in order |
| binary, assign, prefix, postfix, ternary | the operator | operands |
| call, index, field, list, name, literal | the field, name or digits | what is called and its arguments; operands |
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gpudiag.shader.glsl.tokens import Token
from gpudiag.shader.glsl.vocabulary import QUALIFIERS

_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="))
_PREFIXES = frozenset(("+", "-", "!", "~", "++", "--"))
_JUMPS = frozenset(("return", "break", "continue", "discard", "demote", "terminateInvocation"))
# Types whose parameters stand in angle brackets, which anywhere else are comparisons.
_TEMPLATES = ("coopmat", "fcoopmatNV", "icoopmatNV", "ucoopmatNV", "coopvecNV", "tensorLayoutNV", "tensorViewNV")
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}


@dataclass(frozen=True, slots=True)
class Node:
    kind: str
    text: str
    children: Sequence["Node"]
    first: Token
    last: Token

    def all(self, *kinds: str) -> list["Node"]:
        return [child for child in self.children if child.kind in kinds]

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


class NotGlsl(Exception):
    """The tokens do not follow the grammar."""


class Parser:
    """Each method reads one part of the grammar at `at`, or raises NotGlsl or RecursionError."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens, self.at = tokens, 0
        self._texts = [token.text for token in tokens]

    def peek(self, ahead: int = 0) -> str:
        return self._texts[self.at + ahead] if self.at + ahead < len(self._texts) else ""

    def take(self, text: str) -> bool:
        if found := self.peek() == text:
            self.at += 1
        return found

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise NotGlsl(f"expected {text!r}, not {self.peek()!r}")

    def name(self) -> str:
        if not (text := self.peek()).isidentifier():
            raise NotGlsl(f"expected a name, not {text!r}")
        self.at += 1
        return text

    def node(self, start: int, kind: str, text: str = "", children: Sequence[Node] = ()) -> Node:
        return Node(kind, text, children, self.tokens[start], self.tokens[self.at - 1])

    def skip_brackets(self) -> None:
        opening, depth = self.peek(), 0
        for at in range(self.at, len(self._texts)):
            depth += (self._texts[at] == opening) - (self._texts[at] == _CLOSING[opening])
            if not depth:
                self.at = at + 1
                return
        self.at = len(self._texts)
        raise NotGlsl(f"{opening!r} is never closed")

    def skip_attributes(self) -> None:
        while self.peek() == self.peek(1) == "[":
            self.skip_brackets()

    def specifiers(self) -> list[Node]:
        """Qualifiers and layouts, and then a type or a block unless the declaration ends there."""
        parts = []
        while (word := self.peek()) in QUALIFIERS or word.startswith("spirv_"):
            start, self.at = self.at, self.at + 1
            if word == "layout":
                parts.append(self.node(start, "layout", children=self._settings()))
                continue
            if self.peek() == "(":
                self.skip_brackets()
            parts.append(self.node(start, "qualifier", word))
        return parts if self.peek() == ";" else [*parts, self._type()]

    def _settings(self) -> list[Node]:
        settings = []
        self.expect("(")
        while not self.take(")"):
            start, name = self.at, self.name()
            settings.append(self.node(start, "setting", name, [self._conditional()] if self.take("=") else []))
            self.take(",")
        return settings

    def _type(self) -> Node:
        start, is_struct = self.at, self.take("struct")
        name = "" if is_struct and self.peek() == "{" else self._type_name()
        members = []
        if has_members := self.take("{"):
            while not self.take("}"):
                members.append(self.declaration())
        kind = "block" if has_members and not is_struct else "type"
        return self.node(start, kind, name, [*members, *self._sizes()])

    def _type_name(self) -> str:
        if (name := self.name()) in _TEMPLATES and self.peek() == "<":
            self.skip_brackets()
        return name

    def _sizes(self) -> list[Node]:
        sizes = []
        while self.peek() == "[" and self.peek(1) != "[":
            start, self.at = self.at, self.at + 1
            length = [] if self.peek() == "]" else [self._conditional()]
            self.expect("]")
            sizes.append(self.node(start, "size", children=length))
        return sizes

    def declaration(self) -> Node:
        return self.declarators(self.at, self.specifiers())

    def declarators(self, start: int, parts: list[Node]) -> Node:
        """The rest of a declaration, after its specifiers."""
        while not self.take(";"):
            self.take(",")
            parts.append(self._declarator())
        return self.node(start, "declaration", children=parts)

    def _declarator(self) -> Node:
        start, name, parts = self.at, self.name(), self._sizes()
        if self.take("="):
            parts.append(self.node(self.at - 1, "value", children=[self._assignment()]))
        return self.node(start, "declarator", name, parts)

    def parameters(self) -> list[Node]:
        declared = []
        self.expect("(")
        while not self.take(")"):
            start, parts = self.at, self.specifiers()
            parts += [] if self.peek() in (",", ")") else [self._declarator()]
            declared.append(self.node(start, "declaration", children=parts))
            self.take(",")
        return declared

    def statement(self) -> Node:
        self.skip_attributes()
        start, word = self.at, self.peek()
        if self._at_declaration():
            return self.declaration()
        if word not in ("{", "if", "for", "while", "do", "switch", "case", "default") and word not in _JUMPS:
            return self.node(start, "statement", ";", self._up_to(";"))
        self.at += 1
        return self.node(start, "statement", word, self._parts_after(word))

    def _parts_after(self, word: str) -> list[Node]:
        if word == "{":
            statements = []
            while not self.take("}"):
                statements.append(self.statement())
            return statements
        if word in ("case", "default"):
            return self._up_to(":")
        if word in _JUMPS:
            return self._up_to(";")
        if word == "do":
            body = self.statement()
            self.expect("while")
            return [body, *self._up_to(";")]
        self.expect("(")
        head = [self.statement(), self.statement()] if word == "for" else []
        parts = [*head, *self._up_to(")"), self.statement()]
        return [*parts, self.statement()] if word == "if" and self.take("else") else parts

    def _up_to(self, end: str) -> list[Node]:
        parts = [] if self.peek() == end else [self.expression()]
        self.expect(end)
        return parts

    def _at_declaration(self) -> bool:
        word, start = self.peek(), self.at
        if word in QUALIFIERS or word == "struct":
            return True
        if not word.isidentifier() or word in _JUMPS or word in ("case", "do"):
            return False
        self._type_name()
        while self.peek() == "[":
            self.skip_brackets()
        is_type, self.at = self.peek().isidentifier(), start
        return is_type

    def expression(self) -> Node:
        start, left = self.at, self._assignment()
        while self.take(","):
            left = self.node(start, "binary", ",", [left, self._assignment()])
        return left

    def _assignment(self) -> Node:
        start, left = self.at, self._conditional()
        if (sign := self.peek()) not in _ASSIGNMENTS:
            return left
        self.at += 1
        return self.node(start, "assign", sign, [left, self._assignment()])

    def _conditional(self) -> Node:
        start, test = self.at, self._binary(1)
        if not self.take("?"):
            return test
        return self.node(start, "ternary", "?", [test, *self._up_to(":"), self._assignment()])

    def _binary(self, lowest: int) -> Node:
        start, left = self.at, self._unary()
        while (level := _PRECEDENCE.get(sign := self.peek(), 0)) >= lowest:
            self.at += 1
            left = self.node(start, "binary", sign, [left, self._binary(level + 1)])
        return left

    def _unary(self) -> Node:
        start = self.at
        if (sign := self.peek()) in _PREFIXES:
            self.at += 1
            return self.node(start, "prefix", sign, [self._unary()])
        value = self._primary()
        while (sign := self.peek()) in ("(", "[", ".", "++", "--"):
            self.at += 1
            if sign == "(":
                value = self.node(start, "call", children=[value, *self._list_up_to(")")])
            elif sign == "[":
                value = self.node(start, "index", children=[value, *self._up_to("]")])
            elif sign == ".":
                value = self.node(start, "field", self.name(), [value])
            else:
                value = self.node(start, "postfix", sign, [value])
        return value

    def _primary(self) -> Node:
        start, text = self.at, self.peek()
        if self.take("("):
            inner = self.expression()
            self.expect(")")
            return self.node(start, inner.kind, inner.text, inner.children)
        if self.take("{"):
            return self.node(start, "list", children=self._list_up_to("}"))
        if text.lstrip(".")[:1].isdigit() or text in ("true", "false") or text.startswith('"'):
            self.at += 1
            return self.node(start, "literal", text)
        return self.node(start, "name", self._type_name())

    def _list_up_to(self, end: str) -> list[Node]:
        items = []
        while not self.take(end):
            items.append(self._assignment())
            if self.peek() != end:
                self.expect(",")
        return items
