"""A bundle's evidence: every distinct blob once, in packs that are inflated only when somebody looks.

A blob is addressed as [pack, offset, size]. The index gives the address of each case's record: its EvidenceRecord as
JSON, with {"blob": address} in place of bytes and {"json": address} in place of values that many cases share.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Annotated, Any

import msgspec

from gpudiag.archive import MOST_UNPACKED_BYTES, Archive, size_text
from gpudiag.errors import BadInput
from gpudiag.model.evidence import Evidence
from gpudiag.report.archive.migration import MALFORMED
from gpudiag.report.archive.records import EvidenceRecord, evidence_of
from gpudiag.report.archive.validation import MOST_EVIDENCE_BYTES, Inconsistent, validate_evidence

Key = tuple[str, str]  # a target's id, and a case's id or the name of a minimal case
_Count = Annotated[int, msgspec.Meta(ge=0)]
_Address = tuple[_Count, _Count, _Count]

INDEX = "evidence/index.json"
_PACK_BYTES = 2_000_000
_MOST_INDEX_BYTES = 8_000_000
_MOST_PACKED_BYTES = MOST_UNPACKED_BYTES * 3 // 4  # the rest is for the other members
_BUDGETS = {"blob": MOST_EVIDENCE_BYTES, "json": 64_000_000}  # for one record, with each address counted once
_SHARED = ("text", "origins")


def _pack_name(number: int) -> str:
    return f"evidence/{number}.bin"


class EvidenceWriter:
    def __init__(self) -> None:
        self._packs = [bytearray()]
        self._addresses: dict[bytes, _Address] = {}
        self._index: dict[str, dict[str, _Address]] = {}

    def add(self, key: Key, evidence: EvidenceRecord) -> bool:
        """Whether it was stored. What would be too large for a reader is left out."""
        sizes, known = list(map(len, self._packs)), len(self._addresses)
        record = self._flattened(msgspec.to_builtins(evidence, builtin_types=(bytes,)))
        address = self._place(msgspec.json.encode(record))
        if sum(map(len, self._packs)) <= _MOST_PACKED_BYTES and _within_budgets(record, address):
            self._index.setdefault(key[0], {})[key[1]] = address
            return True
        del self._packs[len(sizes) :]
        del self._packs[-1][sizes[-1] :]
        self._addresses = dict(islice(self._addresses.items(), known))
        return False

    def members(self) -> dict[str, bytes]:
        packs = {_pack_name(number): bytes(pack) for number, pack in enumerate(self._packs) if pack}
        return {INDEX: msgspec.json.encode(self._index), **packs}

    def _place(self, blob: bytes) -> _Address:
        if blob not in self._addresses:
            if self._packs[-1] and len(self._packs[-1]) + len(blob) > _PACK_BYTES:
                self._packs.append(bytearray())
            self._addresses[blob] = (len(self._packs) - 1, len(self._packs[-1]), len(blob))
            self._packs[-1] += blob
        return self._addresses[blob]

    def _flattened(self, value: Any) -> Any:
        if isinstance(value, bytes):
            return {"blob": self._place(value)}
        if isinstance(value, dict):
            return {
                name: {"json": self._place(msgspec.json.encode(item))}
                if name in _SHARED and not isinstance(item, dict)
                else self._flattened(item)
                for name, item in value.items()
            }
        if isinstance(value, list | tuple) and value and not isinstance(value[0], int):
            return [self._flattened(item) for item in value]
        return value


def _within_budgets(record: Any, address: _Address) -> bool:
    used = {("json", address), *_addresses_in(record)}
    return all(sum(size for kind, (_, _, size) in used if kind == name) <= most for name, most in _BUDGETS.items())


def _addresses_in(value: Any) -> Iterator[tuple[str, _Address]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from [(name, item)] if name in _BUDGETS and isinstance(item, tuple) else _addresses_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _addresses_in(item)


class StoredEvidence(Mapping[Key, Evidence]):
    """Looking a case up reads and validates it, and raises BadInput if it is damaged. It owns the archive."""

    def __init__(self, archive: Archive, migrate: Callable[[str, Any], None] | None = None) -> None:
        """`migrate` brings a record of an earlier format up to date, given its target's id."""
        self._archive, self._migrate = archive, migrate
        self._pack: Callable[[int], bytes] = lru_cache(4)(
            lambda number: archive.read(_pack_name(number), MOST_EVIDENCE_BYTES)
        )
        try:
            text = archive.text(INDEX, _MOST_INDEX_BYTES)
            index = msgspec.json.decode(text, type=dict[str, dict[str, _Address]])
        except msgspec.DecodeError as problem:
            raise BadInput(f"{archive.path} is damaged: in {INDEX}, {problem}.") from None
        self._index = {(target, name): address for target, names in index.items() for name, address in names.items()}
        for number in {address[0] for address in self._index.values()}:
            archive.size(_pack_name(number))

    def __iter__(self) -> Iterator[Key]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, key: object) -> bool:
        return key in self._index

    def __getitem__(self, key: Key) -> Evidence:
        address = self._index[key]
        try:
            plain = _Reading(self._pack).record(address)
            if self._migrate:
                self._migrate(key[0], plain)
            record = msgspec.convert(plain, EvidenceRecord)
            validate_evidence(record)
        except (msgspec.DecodeError, RecursionError, Inconsistent, *MALFORMED) as problem:
            raise BadInput(f"{self._archive.path} is damaged: in the evidence of {key[1]}, {problem}.") from None
        return evidence_of(record)


class _Reading:
    """One record, within budgets: a few bytes of addresses can name the same large blob any number of times."""

    def __init__(self, pack: Callable[[int], bytes]) -> None:
        self._pack = pack
        self._left = dict(_BUDGETS)
        self._blob = cache(partial(self._read, "blob"))
        self._json = cache(lambda address: msgspec.json.decode(self._read("json", address)))
        self._last_pack, self._inflated = -1, 0

    def record(self, address: _Address) -> Any:
        return self._restored(msgspec.json.decode(self._read("json", address)))

    def _read(self, kind: str, address: _Address) -> bytes:
        number, offset, size = address
        self._left[kind] -= size
        if self._left[kind] < 0:
            raise Inconsistent(f"it is past the limit of {size_text(_BUDGETS[kind])} a case")
        pack = self._pack(number) if size else b""
        if size and number != self._last_pack:
            self._last_pack, self._inflated = number, self._inflated + len(pack)
        if (size and offset + size > len(pack)) or self._inflated > 8 * MOST_EVIDENCE_BYTES:
            raise Inconsistent("a blob lies outside its pack")
        return pack[offset : offset + size]

    def _restored(self, value: Any) -> Any:
        match value:
            case {"blob": list(address)}:
                return self._blob(msgspec.convert(address, _Address))
            case {"json": list(address)}:
                return self._json(msgspec.convert(address, _Address))
            case dict():
                return {name: self._restored(item) for name, item in value.items()}
            case list():
                return [self._restored(item) for item in value]
        return value
