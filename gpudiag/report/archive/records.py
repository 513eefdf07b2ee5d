"""Evidence as it is stored, in a bundle or a journal: bytes in place of arrays."""

from typing import Any

import numpy as np
from msgspec import Struct, structs

from gpudiag.layouts import AnyLayout
from gpudiag.model.evidence import Evidence, Frame, Origins, Role
from gpudiag.model.job import Job
from gpudiag.model.results import Authority
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds


class Accepted(Struct, frozen=True):
    """Bounds as bytes: float64 in the tensor's shape, and a byte for each `free`."""

    ideal: bytes
    lo: bytes
    hi: bytes
    free: bytes
    needed: tuple[bytes, bytes] | None = None
    gap: tuple[bytes, bytes] | None = None


class FrameRecord(Struct, frozen=True):
    tensor: str
    role: Role
    title: str
    layout: AnyLayout
    data: bytes
    step: int | None = None
    accepted: Accepted | None = None
    sources: tuple[int, ...] = ()


class EvidenceRecord(Struct, frozen=True):
    case: str
    job: Job
    frames: tuple[FrameRecord, ...]
    origins: tuple[Origins, ...]
    logs: tuple[str, ...]
    authority: Authority = "specification"
    kept_texels: tuple[int, ...] = ()
    run_seconds: float = 0.0


def record_of(evidence: Evidence) -> EvidenceRecord:
    fields: dict[str, Any] = {**vars(evidence), "frames": tuple(map(_frame_record, evidence.frames))}
    return EvidenceRecord(**fields)


def evidence_of(record: EvidenceRecord) -> Evidence:
    fields: dict[str, Any] = {**structs.asdict(record), "frames": tuple(map(_frame, record.frames))}
    return Evidence(**fields)


def _frame_record(frame: Frame) -> FrameRecord:
    accepted = _accepted(frame.bounds) if frame.bounds else None
    return FrameRecord(
        frame.tensor, frame.role, frame.title, frame.layout, frame.data, frame.step, accepted, frame.sources
    )


def _frame(record: FrameRecord) -> Frame:
    bounds = _bounds(record.accepted, record.layout.shape) if record.accepted else None
    return Frame(
        record.tensor, record.role, record.title, record.layout, record.data, record.step, bounds, record.sources
    )


def _accepted(bounds: Bounds) -> Accepted:
    needed, gap = (pair and (pair[0].tobytes(), pair[1].tobytes()) for pair in (bounds.needed, bounds.gap))
    return Accepted(
        bounds.ideal.tobytes(), bounds.lo.tobytes(), bounds.hi.tobytes(), bounds.free.tobytes(), needed, gap
    )


def _bounds(accepted: Accepted, shape: tuple[int, ...]) -> Bounds:
    def array(data: bytes, dtype: type = np.float64) -> Array:
        return np.frombuffer(data, dtype).reshape(shape)

    needed, gap = (pair and (array(pair[0]), array(pair[1])) for pair in (accepted.needed, accepted.gap))
    return Bounds(
        array(accepted.ideal), array(accepted.lo), array(accepted.hi), array(accepted.free, bool), needed, gap=gap
    )
