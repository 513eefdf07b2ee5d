"""From the numbers that a step gives to the bytes that a shader's variables take. Each is set or refused."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.errors import BadInput
from gpudiag.model.job import Uniform
from gpudiag.numerics import Array
from gpudiag.shader.interface import Variable
from gpudiag.wording import counted, listed

_MOST_BLOCK_BYTES = 1 << 20
_MOST_UNREAD_NUMBERS = 64  # a longer member that is never read is left to its block's zeros


def answers_to(variable: Variable, name: str) -> bool:
    """`p.scale` may also be called `scale`, and the rows of an array of arrays go together under its name."""
    return any(own == name or own.endswith(f".{name}") for own in (variable.name, _whole(variable)))


def _whole(variable: Variable) -> str:
    """`w` for `w[1]`, which is a row of `float w[2][3]`."""
    outer, dot, own = variable.name.rpartition(".")
    return outer + dot + own.partition("[")[0]


def assigned(variables: Sequence[Variable], given: Mapping[str, ArrayLike]) -> dict[str, Array | None]:
    """Each variable's numbers in its own type; None to leave it as it is. Raises BadInput."""
    names = {variable.name for variable in variables}
    chosen = {name: values for name, values in given.items() if name in names}
    for short in given.keys() - names:
        meant = [each for each in variables if each.name not in given and answers_to(each, short)]
        if len(wholes := list(dict.fromkeys(map(_whole, meant)))) > 1:
            raise BadInput(f"{short} may be {listed(wholes, 'or', 4)}. Give its full name.")
        rows = np.array_split(np.ravel(given[short]), len(meant)) if meant else []
        chosen |= {each.name: row for each, row in zip(meant, rows, strict=True)}
    if missing := [each.name for each in variables if each.name not in chosen and each.used and not each.optional]:
        raise BadInput(
            f"The shader reads {listed(missing, most=20)}. Give {'them' if missing[1:] else 'it'} in `uniforms`."
        )
    return {each.name: typed(each, chosen[each.name]) if each.name in chosen else _default(each) for each in variables}


def _default(variable: Variable) -> Array | None:
    if variable.default == () or (not variable.optional and variable.numbers > _MOST_UNREAD_NUMBERS):
        return None
    with np.errstate(all="ignore"):  # an integer wraps round, as 0xFFFFFFFE does in GLSL
        return np.array(variable.default or [0] * variable.numbers).astype(_dtype(variable))


def _dtype(variable: Variable) -> str:
    return f"{variable.type.scalar[0].replace('b', 'u')}{variable.type.scalar_bytes}"


def typed(variable: Variable, given: ArrayLike) -> Array:
    values = np.asarray(given).ravel()
    declared = f"{variable.type.name} {variable.name}" + (f"[{variable.count}]" if variable.count > 1 else "")
    if values.size != variable.numbers:
        raise BadInput(f"{declared} takes {counted(variable.numbers, 'number')}, not {values.size}.")
    with np.errstate(all="ignore"):
        stored = values.astype(_dtype(variable))
    kind = variable.type.scalar[0]
    unfit = np.isinf(stored) & np.isfinite(values) if kind == "f" else (stored != values) | (kind == "b") & (stored > 1)
    if unfit.any():
        raise BadInput(f"{declared} cannot hold {values[unfit][0]}.")
    return stored


def plain_uniforms(variables: Sequence[Variable], values: Mapping[str, Array | None]) -> tuple[Uniform, ...]:
    numbers = ((each, values[each.name]) for each in variables)
    return tuple(Uniform(each.name, each.type.name, b"" if own is None else own.tobytes()) for each, own in numbers)


def block_bytes(variables: Sequence[Variable], values: Mapping[str, Array | None]) -> bytes:
    """The members of one block, each where its compiler put it."""
    block = bytearray()
    for variable in variables:
        kind, numbers = variable.type, values[variable.name]
        if variable.offset + variable.count * (variable.stride or kind.size) > _MOST_BLOCK_BYTES:
            raise BadInput(f"{variable.name} is too large for `uniforms`. Give its block a tensor.")
        if numbers is None:
            continue
        for index, columns in enumerate(numbers.reshape(variable.count, kind.columns, kind.rows)):
            for at, vector in enumerate(columns.T if kind.row_major else columns):
                start = variable.offset + index * variable.stride + at * kind.stride
                block += bytes(max(0, start + vector.nbytes - len(block)))
                block[start : start + vector.nbytes] = vector.tobytes()
    return bytes(block) + bytes(-len(block) % 4)


def specialization(constants: Sequence[Variable], given: Sequence[float] | Mapping[str, float]) -> dict[int, Array]:
    """By id. Raises BadInput."""
    by_id = {str(each.offset): each for each in constants}
    if not isinstance(given, Mapping):
        # A list has a place for every id, declared or not.
        placed = [(by_id[str(at)], value) for at, value in enumerate(given) if str(at) in by_id]
        if len(given) and by_id and not placed:
            raise BadInput(f"The list of specialization constants ends before the first id, {min(map(int, by_id))}.")
        return {each.offset: _listed_constant(each, value) for each, value in placed}
    known = {each.name: each for each in constants} | by_id
    if unknown := [name for name in given if name not in known]:
        names = listed([each.name for each in constants], most=20) or "none"
        raise BadInput(f"There is no specialization constant {unknown[0]!r}. There are: {names}.")
    return {known[name].offset: typed(known[name], value) for name, value in given.items()}


def _listed_constant(constant: Variable, value: float) -> Array:
    """A whole number in a list is the constant's 32 bits, whatever its type."""
    if isinstance(value, int) and constant.type.scalar_bytes == 4:
        return np.array([value % 2**32], "u4").view(_dtype(constant))
    return typed(constant, value)
