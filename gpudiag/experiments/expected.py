"""A pass's `expected` tables, as bounds."""

from collections.abc import Iterator

import numpy as np

from gpudiag.experiments.experiment import Tolerance
from gpudiag.experiments.manifest import Document, ExpectedTable, Key, PassTable
from gpudiag.experiments.tensors import Reader
from gpudiag.layouts import Layout
from gpudiag.numerics.bounds import Bounds
from gpudiag.oracle.reference import as_half


def expected_tables(table: PassTable, key: Key, document: Document) -> Iterator[tuple[str, ExpectedTable, Key]]:
    """Each with its output's name and its own key. Several outputs have a list of them."""
    key = (*key, "expected")
    if isinstance(table.expected, list):
        if len(table.expected) != len(table.outputs):
            raise document.mistake(key, "give one table for each output, in their order")
        for at, (name, given) in enumerate(zip(table.outputs, table.expected, strict=True)):
            if given != {}:
                yield name, document.record(given, ExpectedTable, (*key, at)), (*key, at)
    elif table.expected is not None:
        only = document.record(table.expected, ExpectedTable, key)
        if len(table.outputs) > 1 and only.values is not None:
            raise document.mistake(key, "with several outputs, write [[passes.expected]] once for each")
        yield from ((name, only, key) for name in table.outputs)


def tolerance_of(table: ExpectedTable) -> Tolerance:
    return Tolerance(table.absolute, table.relative, table.ulps)


def bounds_of(table: ExpectedTable, layout: Layout, key: Key, reader: Reader) -> Bounds | None:
    """None if it has only a tolerance."""
    if (table.low is None) != (table.high is None) or (table.values is None and table.low is not None):
        raise reader.document.mistake(key, "`low` and `high` go together, and with `values`")
    if table.values is None:
        return None
    bounds = tolerance_of(table).around(reader.array(table.values, layout, (*key, "values")), layout)
    if table.low is not None:
        if tolerance_of(table) != Tolerance():
            raise reader.document.mistake(key, "give either `low` and `high`, or a tolerance")
        low, high = (reader.array(getattr(table, end), layout, (*key, end)) for end in ("low", "high"))
        bounds = Bounds(bounds.ideal, low.astype(np.float64), high.astype(np.float64), bounds.free)
    with np.errstate(all="ignore"):
        return as_half(bounds) if layout.element == "f16" else bounds
