"""What a run found, as plain records. `check --json` prints a Report; floats that may be NaN travel as bits."""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from gpudiag import __version__
from gpudiag.model.target import TargetInfo

FORMAT = 2
DEFAULT_SEED = 1
Verdict = Literal["crash", "fault", "hazard", "mismatch", "error", "quirk", "pass", "skipped"]
WORST_FIRST: tuple[Verdict, ...] = get_args(Verdict)
FAILURES: tuple[Verdict, ...] = ("crash", "fault", "hazard", "mismatch")  # they make the exit status 1
# Whose word right answers are: only the specification's can make a `fault`.
Authority = Literal["specification", "author"]
Symptom = Literal["unwritten", "not finite", "special lost", "wrong"]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="skipped")


def better(verdict: Verdict, than: Verdict) -> bool:
    return verdict in ("pass", "quirk") and WORST_FIRST.index(verdict) > WORST_FIRST.index(than)


class Location(Struct, frozen=True):
    """A line of the user's own file."""

    file: str
    line: int
    text: str


class Example(Struct, frozen=True, omit_defaults=True):
    """One wrong value beside the right one. Numbers are text, for people."""

    tensor: str
    coordinate: tuple[int, ...]
    actual: str
    expected: str
    bits: str
    allowed: str
    inputs: dict[str, str] = {}
    symptom: Symptom = "wrong"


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
    location: Location | None = None  # of a compiler's first error

    @property
    def symptom(self) -> Symptom | None:
        return self.example.symptom if self.example else None

    @property
    def final_verdict(self) -> Verdict:
        """Of the final output alone."""
        return self.output_verdict or self.verdict


class Workaround(Struct, frozen=True, omit_defaults=True):
    change: str  # a Change, such as "nan_mask=bool"
    verified: bool
    outcome: str = ""  # what was checked, or why it failed
    case: str = ""  # the finding's first case with the change made
    diff: str = ""  # of the GLSL, unified
    cost: float | None = None  # its run time over the original's
    switches: tuple[str, ...] = ()  # the framework's own way to make the change
    replaces: tuple[str, ...] = ()  # the built-ins that the lines which it takes away call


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


class Finding(Struct, frozen=True, omit_defaults=True, kw_only=True):
    key: str  # the same for the same cause, whatever the wording or the release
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
    rare: bool = False  # references ran its check, and none has it
    location: Location | None = None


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
        return 1 if verdict in FAILURES else 3 if verdict in ("error", "skipped") else otherwise
