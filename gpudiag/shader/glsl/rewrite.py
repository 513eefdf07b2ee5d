"""Changes to a shader's text, made at the places that its tree gives. Every line keeps its number."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpudiag.shader.glsl.syntax import Node
from gpudiag.shader.glsl.tokens import Token, tokens_of
from gpudiag.shader.glsl.tree import Function, Tree, qualifiers, settings
from gpudiag.shader.interface import Interface, type_named


class Edit(NamedTuple):
    first: Token
    last: Token
    text: str = ""


def edited(tree: Tree, edits: Iterable[Edit]) -> list[str]:
    lines = list(tree.lines)
    for first, last, text in sorted(set(edits), key=lambda edit: (edit.first.line, edit.first.start), reverse=True):
        head, tail = lines[first.line][: first.start], lines[last.line][last.end :]
        for at in range(first.line, last.line + 1):
            # A directive in the midst of what is replaced still has its partners elsewhere.
            lines[at] = lines[at] if lines[at].lstrip().startswith("#") else ""
        lines[first.line] = head + text
        lines[last.line] += tail
    return lines


def renamed(tree: Tree, names: Mapping[str, str]) -> list[str]:
    """Wherever the word stands, in macros and dead branches too."""
    lines = []
    for line in tree.lines:
        for token in reversed([token for token in tokens_of(line) if token.text in names]):
            line = line[: token.start] + names[token.text] + line[token.end :]
        lines.append(line)
    return lines


def _directive(line: str) -> str | None:
    """Its word; None for a line of code."""
    texts = [token.text for token in tokens_of(line)[:2]]
    return "".join(texts[1:]) if texts[:1] == ["#"] else None


def is_version(line: str) -> bool:
    return _directive(line) == "version"


def with_version(lines: list[str], version: str) -> list[str]:
    return [f"#version {version}" if is_version(line) else line for line in lines]


def leading_extensions(lines: list[str]) -> int:
    """How many lines it takes to cover each #extension that comes before any code, and the #if that it is in."""
    count, depth, waiting = 0, 0, False
    for at, line in enumerate(lines):
        if (word := _directive(line)) is None and not lines[at - 1].endswith("\\"):
            break
        depth += (word in ("if", "ifdef", "ifndef")) - (word == "endif")
        waiting |= word == "extension"
        if waiting and not depth:
            count, waiting = at + 1, False
    return count


def unused_lines(tree: Tree) -> set[int]:
    """Those of functions that are never called: a mere mention of isnan can switch a compiler's fast maths off."""
    # Dropping text from a shader that is broken would move or hide the compiler's complaint.
    if tree.broken or not tree.reached:
        return set()
    # A branch that we take for dead may be live to the compiler, and a macro's body goes wherever it is used.
    live = {token.line for token in tree.tokens}
    kept = {token.text for at, line in enumerate(tree.lines) if at not in live for token in tokens_of(line)}
    kept |= {function.name.text for function in tree.functions if not _has_its_lines(tree, function)}
    reached = {function.name for function in tree.reached_from(kept)}
    spans = (
        range(each.head.first.line, each.tokens[-1].line + 1) for each in tree.functions if each.name not in reached
    )
    return {at for span in spans for at in span if not tree.lines[at].lstrip().startswith("#")}


def _has_its_lines(tree: Tree, function: Function) -> bool:
    """Whether nothing else stands on them, and no macro made either of its ends."""
    first, last = function.head.first, function.tokens[-1]
    opening, closing = tree.lines[first.line][: first.end], tree.lines[last.line][last.start :]
    return opening.strip() == first.text and closing.strip() == "}"


def plain_uniforms(tree: Tree, interface: Interface) -> list[Node]:
    """The declarations of the uniforms that are in no block, samplers and images apart."""
    names = {variable.name.partition(".")[0].partition("[")[0] for variable in interface.uniforms}
    declared = (each for each in tree.declarations if "uniform" in qualifiers(each) and each.all("type"))
    return [each for each in declared if any(declarator.text in names for declarator in each.all("declarator"))]


def without_initializers(declarations: list[Node]) -> list[Edit]:
    values = (value for each in declarations for name in each.all("declarator") for value in name.all("value"))
    return [Edit(value.first, value.last) for value in values]


def as_push_constants(tree: Tree, declarations: list[Node]) -> list[Edit]:
    """One block in place of them all. It stands where the first did, unless a later one's type may be unknown there."""
    members, place = [], declarations[0]
    for declaration in declarations:
        (specifier,) = declaration.all("type")
        for declarator in declaration.all("declarator"):
            sizes = "".join(map(tree.text_of, (*declarator.all("size"), *specifier.all("size"))))
            members.append(f"{specifier.text} {declarator.text}{sizes};")
            if not type_named(specifier.text) or any(each.isalpha() for each in sizes):
                place = declaration
    structs = [
        tree.text_of(node) + "; " for each in declarations for node in each.all("type") if node.all("declaration")
    ]
    block = f"{''.join(structs)}layout(push_constant) uniform PushConstants {{ {' '.join(members)} }};"
    return [Edit(each.first, each.last, block if each is place else "") for each in declarations]


def as_storage_blocks(tree: Tree) -> list[Edit]:
    """For the uniform blocks that have std140's layout and a binding of their own."""
    blocks = (
        each for each in tree.declarations if each.all("block") and {"std140", "binding"} <= settings(each).keys()
    )
    words = (word for each in blocks for word in each.all("qualifier") if word.text == "uniform")
    return [Edit(word.first, word.last, "readonly buffer") for word in words]
