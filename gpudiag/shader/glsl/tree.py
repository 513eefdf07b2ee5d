"""A whole shader as one syntax tree. A function's body is parsed when it is first asked for, which few runs do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from gpudiag.shader.glsl.macros import Preprocessor
from gpudiag.shader.glsl.syntax import Node, NotGlsl, Parser
from gpudiag.shader.glsl.tokens import Token
from gpudiag.shader.glsl.version import Version


@dataclass(frozen=True)
class Function:
    name: Token
    head: Node  # a declaration: the result's specifiers, and then a declaration for each parameter
    tokens: Sequence[Token]  # of its body, braces included

    @cached_property
    def mentions(self) -> frozenset[str]:
        return frozenset(token.text for token in self.tokens)

    @cached_property
    def body(self) -> Node | None:
        """None if it does not parse."""
        try:
            return Parser(self.tokens).statement()
        except (NotGlsl, RecursionError):
            return None


@dataclass
class Tree:
    lines: list[str]
    tokens: list[Token] = field(default_factory=list)
    version: Version = field(default_factory=Version)
    extensions: dict[str, str] = field(default_factory=dict)  # those that it names, each with its behaviour
    declarations: list[Node] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    broken: bool = False  # something outside the functions' bodies did not parse, and is missing here

    @cached_property
    def reached(self) -> list[Function]:
        return self.reached_from(())

    def reached_from(self, words: Iterable[str]) -> list[Function]:
        """main, and what it, a global's initializer or these words may call."""
        names = {
            "main",
            *words,
            *(node.text for each in self.declarations for node in each.walk() if node.kind == "name"),
        }
        by_name: dict[str, list[Function]] = {}
        for function in self.functions:
            by_name.setdefault(function.name.text, []).append(function)
        pending = list(names & by_name.keys())
        while pending:
            for function in by_name[pending.pop()]:
                called = {word for word in function.mentions if word in by_name and word not in names}
                names |= called
                pending += called
        return [function for function in self.functions if function.name.text in names]

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Every word in the functions that are reached, and in the values of globals."""
        values = (node.text for each in self.declarations for node in each.walk() if node.kind in ("name", "field"))
        return frozenset(values).union(*(function.mentions for function in self.reached))

    def walk(self) -> Iterator[Node]:
        """The declarations, and the functions that are reached."""
        for node in (*self.declarations, *(part for each in self.reached for part in (each.head, each.body))):
            yield from node.walk() if node else ()

    def is_written(self, token: Token) -> bool:
        """Whether it stands in the text as it is, and does not come from a macro."""
        return self.lines[token.line][token.start : token.end] == token.text

    def expanded(self, node: Node) -> str:
        """With no macro left in it."""
        start = self.tokens.index(node.first)
        return " ".join(token.text for token in self.tokens[start : self.tokens.index(node.last, start) + 1])

    def text_of(self, node: Node) -> str:
        """As it is written, on one line."""
        first, last = node.first, node.last
        lines = self.lines[first.line : last.line + 1] or [""]
        lines[-1] = lines[-1][: last.end]
        lines[0] = lines[0][first.start :]
        return " ".join(line.strip() for line in lines)


@lru_cache(256)
def parse(text: str, extensions: frozenset[str] = frozenset()) -> Tree:
    """`text` has no comments, and `extensions` are those that its compiler knows. It never raises."""
    preprocessor, tree = Preprocessor(extensions), Tree(text.split("\n"))
    try:
        for number, line in enumerate(tree.lines):
            preprocessor.read(line, number)
        tree.tokens = preprocessor.tokens()
    except (NotGlsl, RecursionError):
        tree.broken = True
    tree.version, tree.extensions = preprocessor.version, preprocessor.extensions
    parser = Parser(tree.tokens)
    while parser.peek():
        try:
            _read_global(parser, tree)
        except (NotGlsl, RecursionError):
            tree.broken = True
            while parser.peek() and not (parser.take(";") or parser.take("}")):
                parser.at += 1
    return tree


def _read_global(parser: Parser, tree: Tree) -> None:
    parser.skip_attributes()
    start, parts = parser.at, parser.specifiers()
    if parser.peek(1) != "(":
        tree.declarations.append(parser.declarators(start, parts))
        return
    name = parser.tokens[parser.at]
    parser.name()
    head = parser.node(start, "declaration", children=[*parts, *parser.parameters()])
    parser.skip_attributes()
    if not parser.take(";"):
        if parser.peek() != "{":
            raise NotGlsl("a function has no body")
        opening = parser.at
        parser.skip_brackets()
        tree.functions.append(Function(name, head, parser.tokens[opening : parser.at]))


def qualifiers(declaration: Node) -> set[str]:
    return {each.text for each in declaration.all("qualifier")}


def settings(declaration: Node) -> dict[str, Node | None]:
    """Those of all its layouts, each with its value."""
    named = (setting for layout in declaration.all("layout") for setting in layout.children)
    return {setting.text: setting.children[0] if setting.children else None for setting in named}
