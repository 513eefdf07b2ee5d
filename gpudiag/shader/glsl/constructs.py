"""What a shader is made of, in terms that can be compared from one shader to the next."""

from collections.abc import Container

from gpudiag.model.ids import Construct
from gpudiag.shader.glsl.syntax import Node
from gpudiag.shader.glsl.tree import Tree
from gpudiag.shader.interface import type_named

_OPERATORS = frozenset(("<<", ">>", "+", "-", "*", "/", "%", "&", "|", "^"))
_FEATURES = {
    **dict.fromkeys(("for", "while", "do"), "loop"),
    **{word: word for word in ("switch", "inout", "shared", "mediump")},
}


def constructs_of(tree: Tree, lines: Container[int] | None = None) -> frozenset[Construct]:
    """In the code that is reached; with `lines`, in what starts on those, counted from 0."""
    own = {function.name.text for function in tree.functions}
    own |= {node.text for each in tree.declarations for node in each.all("type") if node.all("declaration")}
    found = (_construct(node, own) for node in tree.walk() if lines is None or node.first.line in lines)
    return frozenset(filter(None, found))


def _construct(node: Node, own: set[str]) -> Construct | None:
    if node.kind in ("binary", "assign") and (sign := node.text.removesuffix("=")) in _OPERATORS:
        return Construct("operator", sign)
    if node.kind in ("statement", "qualifier") and node.text in _FEATURES:
        return Construct("feature", _FEATURES[node.text])
    if node.kind == "type" and node.all("declaration"):
        return Construct("feature", "struct")
    if node.kind in ("type", "name") and (named := type_named(node.text)):
        feature = "f16" if named.scalar == "f16" else "matrix" if named.columns > 1 else ""
        return Construct("feature", feature) if feature else None
    if node.kind == "call" and (callee := node.children[0]).kind != "index":
        return None if callee.text in own or type_named(callee.text) else Construct("call", callee.text)
    return None
