"""What a sweep has seen so far, whoever judged it. Inputs and results are fp32 bits."""

from dataclasses import dataclass, field

import numpy as np

from gpudiag.numerics import Array
from gpudiag.numerics.bounds import FAULT, QUIRK

_BINADES = 512  # by sign and exponent
_SAMPLES = 2048  # of each grade


def _none() -> Array:
    return np.empty((0, 2), np.uint32)


@dataclass
class Tally:
    covered: int = 0
    counts: dict[int, int] = field(default_factory=lambda: {QUIRK: 0, FAULT: 0})
    longest_dispatch: float = 0.0
    errors: Array = field(default_factory=lambda: np.full(_BINADES, -1.0))
    worst: Array = field(default_factory=lambda: np.zeros((_BINADES, 2), np.uint32))  # input and result
    _failures: dict[int, Array] = field(default_factory=lambda: {QUIRK: _none(), FAULT: _none()})

    def add_errors(self, errors: Array, inputs: Array, results: Array) -> None:
        """With each binade's inputs together. An error below zero was not measured."""
        binades = inputs >> 23
        starts = np.flatnonzero(np.diff(binades, prepend=_BINADES))
        for start, end in zip(starts, [*starts[1:], len(inputs)], strict=True):
            at = start + errors[start:end].argmax()
            if errors[at] > self.errors[binades[at]]:
                self.errors[binades[at]], self.worst[binades[at]] = errors[at], (inputs[at], results[at])

    def add_failures(self, grade: int, count: int, inputs: Array, results: Array) -> None:
        self.counts[grade] += count
        step = len(inputs) // _SAMPLES + 1
        kept = np.concatenate([self._failures[grade], np.column_stack([inputs[::step], results[::step]])])
        if len(kept) > _SAMPLES:
            # Ranking by a hash keeps a sample that is spread over the whole sweep.
            kept = kept[np.argpartition(kept[:, 0] * np.uint32(0x9E3779B1), _SAMPLES)[:_SAMPLES]]
        self._failures[grade] = kept

    def suspects(self) -> Array:
        """Rows of input and result: each binade's worst, and then the sampled failures."""
        return np.concatenate([self.worst[self.errors >= 0], *self._failures.values()])
