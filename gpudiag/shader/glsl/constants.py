"""The values of constant expressions, as far as sizes, bindings, defaults and `#if` need them."""

import operator
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from gpudiag.shader.glsl.syntax import Node
from gpudiag.shader.interface import Type, type_named

Numbers = tuple[float, ...]  # a scalar's one, or all of a vector's, a matrix's or an array's
_WORD = 2**64


def _quotient(a: Any, b: Any) -> Any:
    return int(a / b) if isinstance(a, int) and isinstance(b, int) else a / b


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": operator.mod,
    "<<": lambda a, b: a << min(b, 64),
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
    "^^": lambda a, b: bool(a) != bool(b),
}
_PREFIXES: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "!": operator.not_,
    "~": operator.inv,
}


def evaluate(node: Node, names: Mapping[str, Numbers]) -> Numbers | None:
    """None for what is not constant, or is beyond this."""
    try:
        return _value(node, names)
    except (LookupError, ArithmeticError, TypeError, ValueError, RecursionError):
        return None


def written_out(node: Node) -> Numbers | None:
    """The value of literals in constructors. Arithmetic is left alone, since ours has not GLSL's widths and types."""
    parts = (part for part in node.walk() if part.kind in ("binary", "ternary", "prefix"))
    return evaluate(node, {}) if all(part.kind == "prefix" and part.text in "+-" for part in parts) else None


def whole_number(node: Node, names: Mapping[str, Numbers]) -> int | None:
    value = evaluate(node, names)
    return int(value[0]) if value and len(value) == 1 and isinstance(value[0], int) else None


def _value(node: Node, names: Mapping[str, Numbers]) -> Numbers:
    if node.kind == "literal":
        return (_literal(node.text.lower()),)
    if node.kind == "name":
        return names[node.text]
    if node.kind == "call":
        return _constructed(node.children[0], [_value(each, names) for each in node.children[1:]])
    if node.kind == "ternary":
        return _value(node.children[1 if _value(node.children[0], names)[0] else 2], names)
    if node.text in ("&&", "||"):
        first = bool(_value(node.children[0], names)[0])
        return (first if first == (node.text == "||") else bool(_value(node.children[1], names)[0]),)
    operands = [_value(child, names) for child in node.children]
    if node.kind == "field":
        return tuple(operands[0]["xyzwrgba".index(lane) % 4] for lane in node.text)
    if node.kind == "list":
        return tuple(chain(*operands))
    if node.kind == "prefix":
        return tuple(map(_PREFIXES[node.text], operands[0]))
    if node.kind != "binary":
        raise ValueError(node.kind)
    ((left,), (right,)) = operands
    result = OPERATORS[node.text](left, right)
    return (result if abs(result) < _WORD or isinstance(result, float) else result % _WORD,)


def _literal(text: str) -> float:
    if text in ("true", "false"):
        return text == "true"
    digits = text.rstrip("uls")
    if digits.startswith("0x"):
        return int(digits, 16)
    if digits.isdigit():
        return int(digits, 8 if digits.startswith("0") else 10)
    return float(text.rstrip("flh"))


def _constructed(callee: Node, arguments: list[Numbers]) -> Numbers:
    numbers = tuple(chain(*arguments))
    if callee.kind == "index":
        return numbers
    if not (made := type_named(callee.text)):
        (first,), (second,) = arguments
        return ({"min": min, "max": max}[callee.text](first, second),)
    if made.columns > 1 and len(arguments) == 1 and len(numbers) > 1 and (made.name, len(numbers)) != ("mat2", 4):
        raise ValueError("a matrix made from another")
    if len(numbers) == 1:  # it fills a vector, and a matrix's diagonal
        places = ((row, column) for column in range(made.columns) for row in range(made.rows))
        numbers = tuple(numbers[0] if made.columns == 1 or row == column else 0 for row, column in places)
    return converted(numbers[: made.rows * made.columns], made)


def converted(numbers: Numbers, to: Type) -> Numbers:
    return tuple(map({"f": float, "b": bool}.get(to.scalar[0], int), numbers))
