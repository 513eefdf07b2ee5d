"""What every oracle is."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from gpudiag.layouts import AnyLayout
from gpudiag.model.evidence import Frame
from gpudiag.model.results import Authority

_Value = TypeVar("_Value")


class Memo:
    """The latest answer of each kind, for one slot. Cases that share their bounds run one after another."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[object, Any]] = {}

    def recall(self, kind: str, key: object, compute: Callable[[], _Value]) -> _Value:
        latest = self._latest.get(kind)
        if not latest or latest[0] != key:
            latest = self._latest[kind] = key, compute()
        value: _Value = latest[1]
        return value


@dataclass(frozen=True, kw_only=True)
class Oracle:
    """Where right answers come from. This one has none, and so leaves every frame unjudged."""

    judges_any_input: ClassVar[bool] = False

    authority: Authority
    layouts: Mapping[str, AnyLayout] = field(default_factory=dict)  # how to read each resource, where that is known
    texelwise: bool = False  # each output texel follows from the same texel of each input alone
    identity: Hashable = None  # oracles that share one give the same bounds for the same bytes
    memo: Memo = field(default_factory=Memo)

    def bound_pass(self, written: Frame, earlier: Sequence[Frame]) -> Frame:
        """With the bounds that follow from what its pass really got."""
        return written

    def bound_result(self, result: Frame, inputs: Sequence[Frame]) -> Frame:
        """With the bounds that follow from the job's own inputs, for a job of several passes."""
        return result

    def facts(self, frames: Sequence[Frame]) -> Mapping[str, str]:
        """For the measured profile."""
        return {}
