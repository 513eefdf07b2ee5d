"""What a run found, as plain records. `check --json` prints a Report; floats that may be NaN travel as bits."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from gpudiag import __version__
from gpudiag.layouts import AnyLayout
from gpudiag.model.job import Job
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds

FORMAT = 1
DEFAULT_SEED = 1

Verdict = Literal["crash", "fault", "mismatch", "error", "quirk", "pass", "skipped"]
WORST_FIRST: tuple[Verdict, ...] = ("crash", "fault", "mismatch", "error", "quirk", "pass", "skipped")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="skipped")


class Example(Struct, frozen=True, omit_defaults=True):
    """One wrong value beside the right one. Numbers are text, for people."""

    tensor: str
    coordinate: tuple[int, ...]
    actual: str
    expected: str
    bits: str
    allowed: str
    inputs: dict[str, str] = {}


class Binade(Struct, frozen=True, array_like=True):
    """The worst of the inputs that share a sign and an exponent."""

    input: Annotated[str, Meta(pattern="^0x[0-9a-f]{8}$")]  # fp32 bits
    ulp: float
    allowed_ulp: float | None  # None where the specification sets no bound


class Sweep(Struct, frozen=True):
    inputs: int  # how many there are; the case's `values` says how many were judged
    counted_by: Literal["gpu", "cpu"]
    faults: int  # inputs outside what the specification allows
    quirks: int  # inputs allowed, but outside what ML code relies on
    binades: tuple[Binade, ...]
    seconds: float
    longest_dispatch: float


class CaseResult(Struct, frozen=True, omit_defaults=True):
    id: str
    verdict: Verdict
    values: int  # how many were judged
    reason: str = ""  # why it was skipped, a compiler's log, or how the driver died
    failures: int = 0
    output_verdict: Verdict | None = None  # of the final output alone, where that is better than `verdict`
    first_wrong_pass: int | None = None
    example: Example | None = None
    max_ulp: float | None = None
    worst_input: str = ""  # bits as hex, operands apart by commas
    runs: int = 1
    failed_runs: int = 0
    hash: str = ""  # of the output
    facts: dict[str, str] = {}  # for the measured profile
    note: str = ""  # about how it was run
    sweep: Sweep | None = None
    unreached: bool = False  # skipped only because the run ended early


class Workaround(Struct, frozen=True, omit_defaults=True):
    change: str  # such as "nan_mask=bool"; several are joined by commas
    verified: bool
    outcome: str = ""  # what was checked, or why it failed
    case: str = ""  # the finding's first case with the change made
    diff: str = ""  # of the GLSL, unified
    cost: float | None = None  # its run time over the original's
    switches: tuple[str, ...] = ()  # the framework's own way to make the change


class Condition(Struct, frozen=True):
    """An axis on which the failure needs certain values."""

    axis: str
    fails: tuple[str, ...]
    passes: tuple[str, ...]
    cause: bool  # a piece of GLSL; any other condition is a trigger, which only exposes the cause


class Minimal(Struct, frozen=True, omit_defaults=True):
    """The smallest case found that fails for the same reason, and the nearest one that passes."""

    case: str
    texels: int  # of the output
    evidence: str  # its key in a run's evidence: not the case id, since the inputs may have been simplified
    example: Example | None = None
    neighbour: str = ""  # a case id
    neighbour_change: str = ""
    neighbour_evidence: str = ""


class Resemblance(Struct, frozen=True):
    """A public report with similar symptoms. Nothing shows that its cause is the same."""

    key: str
    title: str
    url: str
    shared: tuple[str, ...]  # the measured symptoms that match


class Finding(Struct, frozen=True, omit_defaults=True):
    title: str
    verdict: Verdict
    cases: tuple[str, ...]  # the first shows it best, and has evidence
    workarounds: tuple[Workaround, ...]  # verified ones first
    breaks: str = ""  # one plain sentence
    clause: str = ""
    example: Example | None = None
    quiet: bool = False  # nothing for an end user to act on
    spoils: tuple[str, ...] = ()  # of a quirk: the kernels that go wrong here, and on no sound reference
    conditions: tuple[Condition, ...] = ()
    irrelevant: tuple[str, ...] = ()  # axes on which every value that was tried fails
    patterns: tuple[str, ...] = ()  # sentences: which lanes, which inputs, how often
    first_wrong_pass: str = ""  # "2 of 4 (subtract and exponentiate)"
    probe: str = ""  # the id of a failing probe beneath the kernels in `cases`
    minimal: Minimal | None = None
    resembles: tuple[Resemblance, ...] = ()
    advice: str = ""  # what an end user should do next
    note: str = ""  # what kept the diagnosis from finishing, or the driver's own words
    elsewhere: str = ""  # a sentence on the other targets and reference runs that show it too, or do not


class TargetReport(Struct, kw_only=True):
    id: str
    renderer: str
    software: bool
    cases: list[CaseResult]
    findings: list[Finding]
    profile: dict[str, str] = {}
    info: TargetInfo
    left_out: int = 0  # cases that --only did not choose


class Report(Struct, kw_only=True):
    format: int = FORMAT
    version: str = __version__
    seed: int = DEFAULT_SEED
    targets: list[TargetReport] = []
    untested: dict[str, str] = {}  # target id: why
    edits: dict[str, str] = {}  # shader path: text
    system: dict[str, str] = {}  # the OS, and variables that alter the driver

    def exit_status(self) -> int:
        cases = [case for target in self.targets for case in target.cases]
        verdict = worst(case.verdict for case in cases)
        otherwise = 3 if any(case.unreached for case in cases) else 0
        return {"crash": 1, "fault": 1, "mismatch": 1, "error": 3, "skipped": 3}.get(verdict, otherwise)


class Accepted(Struct, frozen=True):
    """Bounds as bytes: float64 in the tensor's shape, and a byte for each `free`."""

    ideal: bytes
    lo: bytes
    hi: bytes
    free: bytes
    needed: tuple[bytes, bytes] | None = None
    gap: tuple[bytes, bytes] | None = None

    @classmethod
    def of(cls, bounds: Bounds) -> "Accepted":
        needed = bounds.needed and (bounds.needed[0].tobytes(), bounds.needed[1].tobytes())
        gap = bounds.gap and (bounds.gap[0].tobytes(), bounds.gap[1].tobytes())
        return cls(bounds.ideal.tobytes(), bounds.lo.tobytes(), bounds.hi.tobytes(), bounds.free.tobytes(), needed, gap)

    def bounds(self, shape: tuple[int, ...]) -> Bounds:
        def array(data: bytes, dtype: type = np.float64) -> Array:
            return np.frombuffer(data, dtype).reshape(shape)

        needed = self.needed and (array(self.needed[0]), array(self.needed[1]))
        gap = self.gap and (array(self.gap[0]), array(self.gap[1]))
        return Bounds(array(self.ideal), array(self.lo), array(self.hi), array(self.free, bool), needed, gap=gap)


class Frame(Struct, frozen=True):
    """One tensor's bits at one moment: an input, what a pass wrote, or the kernel's output."""

    tensor: str
    role: Literal["input", "pass", "output"]
    title: str
    layout: AnyLayout
    data: bytes
    step: int | None = None  # the pass that wrote it
    accepted: Accepted | None = None
    sources: tuple[int, ...] = ()  # the frames that it was judged from

    def values(self) -> Array:
        return self.layout.unpack(self.data)


class Evidence(Struct, frozen=True):
    """All that is needed to look at a case, or to run it again, without its check."""

    case: str
    job: Job
    frames: tuple[Frame, ...]  # the last is the output, if the job ran
    origins: tuple[tuple[tuple[str, int], ...], ...]  # for each pass, the file and line of each line of its source
    logs: tuple[str, ...]  # for each pass that reached the compiler
    kept_texels: tuple[int, ...] = ()  # where a probe keeps only its worst texels: their places in the full run
    run_seconds: float = 0.0
