"""Where a block's members lie, by the std140, std430 and scalar rules."""

from dataclasses import replace

from gpudiag.shader.interface import Type


def laid_out(plain: Type, rule: str) -> Type:
    """With strides and offsets. A member's own offset, where it has one, is the least that it gets."""
    if plain.element:
        element = laid_out(plain.element, rule)
        return replace(plain, element=element, stride=_padded(element.size, _alignment(plain, rule)))
    if plain.columns > 1:
        vector = (plain.columns if plain.row_major else plain.rows) * plain.scalar_bytes
        return replace(plain, stride=_padded(vector, _alignment(plain, rule)))
    members, end = [], 0
    for member in plain.members:
        placed, alignment = laid_out(member.type, rule), max(_alignment(member.type, rule), member.align)
        members.append(member._replace(type=placed, offset=_padded(max(end, member.offset), alignment)))
        end = members[-1].offset + (_padded(placed.size, alignment) if placed.members else placed.size)
    return replace(plain, members=tuple(members))


def row_major(plain: Type) -> Type:
    """With every matrix in it, at any depth, stored row by row."""
    members = tuple(member._replace(type=row_major(member.type)) for member in plain.members)
    return replace(
        plain, element=plain.element and row_major(plain.element), members=members, row_major=plain.columns > 1
    )


def _alignment(plain: Type, rule: str) -> int:
    if plain.scalar:
        lanes = plain.columns if plain.row_major else plain.rows
        own = plain.scalar_bytes * (1 if rule == "scalar" else 4 if lanes == 3 else lanes)
    else:
        parts = [plain.element] if plain.element else [member.type for member in plain.members]
        own = max((_alignment(part, rule) for part in parts), default=1)
    is_composite = not plain.scalar or plain.columns > 1
    return max(own, 16) if rule == "std140" and is_composite else own


def _padded(size: int, alignment: int) -> int:
    return size + -size % alignment
