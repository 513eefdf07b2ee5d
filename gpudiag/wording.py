"""The plain-words account of a run, shared by the terminal, the window and the report."""

from collections import Counter

from gpudiag.results import WORST_FIRST, Example, Report, TargetReport, Verdict, worst

MEANINGS: dict[Verdict, str] = {
    "crash": "the driver died, hung or lost the device",
    "fault": "the specification forbids this result: the driver or GPU is broken",
    "mismatch": "an edited shader or an experiment missed its expected values",
    "error": "a bug in gpudiag itself",
    "quirk": "allowed by the specification, but it breaks something that ML code relies on",
    "pass": "allowed, and what ML code relies on",
    "skipped": "not tested",
}
SOFTWARE_ONLY = (
    "No hardware GPU was tested. A software driver ran on the CPU instead, so this says nothing about a GPU."
)

_HEADLINES: dict[Verdict, str] = {
    "crash": "The driver crashed or hung on some shaders.",
    "fault": "Some results are wrong in ways that the specification forbids.",
    "mismatch": "Some shaders missed their expected values.",
    "error": "gpudiag itself failed on some cases, so they say nothing about the GPU.",
    "quirk": "No fault found. There are quirks, as on most GPUs: they matter only if a model meets one.",
    "pass": "No fault found.",
    "skipped": "Nothing could be tested.",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def overall(report: Report) -> Verdict:
    return worst(target_verdict(target) for target in report.targets)


def target_verdict(target: TargetReport) -> Verdict:
    return worst(case.verdict for case in target.cases)


def headline(verdict: Verdict) -> str:
    return _HEADLINES[verdict]


def tally(target: TargetReport) -> str:
    counts = Counter(case.verdict for case in target.cases)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in WORST_FIRST if counts[verdict])


def skip_reasons(target: TargetReport) -> list[tuple[str, int]]:
    return Counter(case.reason for case in target.cases if case.verdict == "skipped").most_common()


def example_text(example: Example) -> str:
    inputs = ", ".join(f"{name} = {value}" for name, value in example.inputs.items())
    place = f"for {inputs}" if inputs else f"at {list(example.coordinate)} of {example.tensor}"
    return f"got {example.actual}, expected {example.expected}, {place}"
