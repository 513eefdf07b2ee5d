"""An experiment's layouts and values."""

import io
import math
import zlib
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.lib import format as npy

from gpudiag.archive import Archive
from gpudiag.checks.plan import Tensor
from gpudiag.errors import BadInput
from gpudiag.experiments.manifest import Document, Key, Seeded, TensorTable
from gpudiag.layouts import AnyLayout, Dense, Layout
from gpudiag.layouts.tfjs import unpacked
from gpudiag.model.job import TEXELS
from gpudiag.numerics import Array

MOST_VALUES = 2**24  # in all of an experiment's tensors together, padding included

_LAYOUTS: dict[str, Any] = {kind.__struct_config__.tag: kind for kind in get_args(AnyLayout)}
_NPY_HEADER_BYTES = 4096


@dataclass(frozen=True)
class Declared:
    """A tensor before the run's seed is known."""

    name: str
    layout: AnyLayout
    values: Array | Seeded | None
    zero_padding: bool
    format: str

    def tensor(self, seed: int) -> Tensor:
        values = self.values
        if isinstance(values, Seeded):
            rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())] if values.seed is None else values.seed)
            drawn = rng.uniform(*values.uniform, self.layout.shape)
            with np.errstate(all="ignore"):
                values = (drawn if self.layout.dtype.kind == "f" else np.floor(drawn)).astype(self.layout.dtype)
        return Tensor(self.name, self.layout, values, self.zero_padding, self.format)


@dataclass(frozen=True)
class Reader:
    document: Document
    archive: Archive

    def tensors(self, tables: dict[str, Any]) -> dict[str, Declared]:
        declared: dict[str, Declared] = {}
        room = MOST_VALUES
        for name, entries in tables.items():
            key: Key = ("tensors", name)
            if not (name.isidentifier() and name.isascii() and len(name) <= 64):
                raise self.document.mistake(key, "a name has at most 64 letters, digits and underscores")
            table = self.document.record(entries, TensorTable, key)
            layout = self._layout(table, entries, key, room)
            room -= layout.grid.size
            if table.format and table.format not in TEXELS:
                raise self.document.unknown((*key, "format"), "format", table.format, TEXELS)
            values = self._input(table.values, layout, key)
            declared[name] = Declared(name, layout, values, table.zero_padding, table.format)
        return declared

    def array(self, given: object, layout: Layout, key: Key) -> Array:
        """From a .npy file, a list that is flat or nested, or one number for every element."""
        values = self._from_file(given, layout, key) if isinstance(given, str) else self.numbers(given, key)
        if values.ndim == 0:
            return np.full(layout.shape, values)
        flat = values.ndim == 1 and values.size == math.prod(layout.shape)
        if not flat and values.squeeze().shape != tuple(size for size in layout.shape if size > 1):
            raise self._wrong_shape(values.shape, layout, key)
        return values.reshape(layout.shape)

    def numbers(self, given: object, key: Key) -> Array:
        try:
            values = np.array(given)
        except ValueError:
            raise self.document.mistake(key, "the rows differ in length") from None
        if values.dtype.kind not in "fiub":
            raise self.document.mistake(key, "expected numbers; write NaN and infinity as nan and inf, with no quotes")
        return values

    def _layout(self, table: TensorTable, entries: dict[str, Any], key: Key, room: int) -> AnyLayout:
        name = table.layout.lower()
        if name != "unpacked" and name not in _LAYOUTS:
            raise self.document.unknown((*key, "layout"), "layout", name, [*_LAYOUTS, "unpacked"])
        kind = _LAYOUTS.get(name, Dense)
        own = Layout.__struct_fields__ if name == "unpacked" else kind.__struct_fields__
        known = dict.fromkeys((*TensorTable.__struct_fields__, *own))
        for field in entries:
            if field not in known:
                raise self.document.unknown((*key, field), "key", field, known)
        fields = {field: entries[field] for field in own if field in entries}
        layout: AnyLayout = self.document.record(fields, kind, key)
        too_large = f"an experiment's tensors may hold {MOST_VALUES:,} values in all, padding included"
        if math.prod(layout.shape) > room:
            raise self.document.mistake((*key, "shape"), too_large)
        if name == "unpacked":
            layout = unpacked(layout.shape, layout.element)
        if not (size := _size_if_sound(layout, room)):
            raise self.document.mistake(key, f"the layout {name} cannot hold the shape {list(layout.shape)} this way")
        if size > room:
            raise self.document.mistake(key, too_large)
        return layout

    def _input(self, given: object, layout: Layout, tensor: Key) -> Array | Seeded | None:
        key = (*tensor, "values")
        if given is None:
            return None
        if isinstance(given, dict):
            seeded = self.document.record(given, Seeded, key)
            if seeded.uniform[0] > seeded.uniform[1]:
                raise self.document.mistake((*key, "uniform"), "give the lower end first")
            return seeded
        values = self.array(given, layout, key)
        with np.errstate(all="ignore"):
            stored = values.astype(layout.dtype)
        if layout.dtype.kind != "f" and not np.array_equal(stored, values):
            raise self.document.mistake(key, f"{values[stored != values].flat[0]} does not fit in {layout.element}")
        return stored

    def _from_file(self, name: str, layout: Layout, key: Key) -> Array:
        """The header is checked first, since numpy allocates whatever it claims."""
        try:
            stream = io.BytesIO(self.archive.read(name, 8 * math.prod(layout.shape) + _NPY_HEADER_BYTES))
        except BadInput as problem:
            raise self.document.mistake(key, str(problem)) from None
        try:
            read_header = npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
            shape, _, dtype = read_header(stream)
            if dtype.kind in "fiub" and math.prod(shape) in (1, math.prod(layout.shape)):
                stream.seek(0)
                return np.asarray(np.load(stream, allow_pickle=False))
        except Exception as problem:  # numpy's header parser lets half a dozen kinds escape
            raise self.document.mistake(key, f"{name} is not a readable .npy file ({problem})") from None
        if dtype.kind not in "fiub":
            raise self.document.mistake(key, f"{name} holds {dtype.name}, and only plain numbers are read")
        raise self._wrong_shape(shape, layout, key)

    def _wrong_shape(self, shape: tuple[int, ...], layout: Layout, key: Key) -> BadInput:
        return self.document.mistake(key, f"the values have the shape {list(shape)}, not {list(layout.shape)}")


def _size_if_sound(layout: Layout, room: int) -> int:
    """The number of lanes, or 0 unless each element has one of its own. Past `room`, that is not looked into."""
    try:
        grid = layout.grid
        if grid.size > room:
            return grid.size
        if min(grid.width, grid.height) < 1 or grid.lanes not in (1, 2, 4, 8) or layout.positions().min() < 0:
            return 0
        return grid.size if np.count_nonzero(layout.owners() >= 0) == math.prod(layout.shape) else 0
    except (ArithmeticError, IndexError, ValueError):
        return 0
