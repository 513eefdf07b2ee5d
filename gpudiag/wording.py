"""The plain-words account of a run, shared by the terminal, the window and the report."""

from collections import Counter
from collections.abc import Sequence

from gpudiag.layouts import Layout
from gpudiag.model.results import (
    WORST_FIRST,
    Example,
    Finding,
    Location,
    Minimal,
    Report,
    TargetReport,
    Verdict,
    Workaround,
    worst,
)

Shared = list[tuple[str, Finding]]  # each target's own account of one finding

MEANINGS: dict[Verdict, str] = {
    "crash": "the driver died, hung or lost the device",
    "fault": "the specification forbids this result: the driver or GPU is broken",
    "hazard": "the shader itself is wrong, so it may work on one GPU and fail on the next",
    "mismatch": "an edited shader or an experiment missed its expected values",
    "error": "a bug in gpudiag itself",
    "quirk": "allowed by the specification, but it breaks something that ML code relies on",
    "pass": "allowed, and what ML code relies on",
    "skipped": "not tested",
}
WORKAROUNDS = "Workarounds"  # the heading of a finding's section
SOFTWARE_ONLY = (
    "No hardware GPU was tested. A software driver ran on the CPU instead, so this says nothing about a GPU."
)

_HEADLINES: dict[Verdict, str] = {
    "crash": "The driver crashed or hung on some shaders.",
    "fault": "Some results are wrong in ways that the specification forbids.",
    "hazard": "Some shaders are themselves wrong.",
    "mismatch": "Some shaders missed their expected values.",
    "error": "gpudiag itself failed on some cases, so they say nothing about the GPU.",
    "quirk": "No fault found. There are quirks, as on most GPUs: they matter only if a model meets one.",
    "pass": "No fault found.",
    "skipped": "Nothing could be tested.",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], last: str = "and", most: int = 0) -> str:
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def lane_names(layout: Layout) -> list[str]:
    lanes = layout.grid.lanes
    if lanes == 8 and layout.dtype.itemsize == 2:
        return [f"{channel}.{half}" for channel in "RGBA" for half in ("lo", "hi")]
    return list("RGBA"[:lanes]) if lanes <= 4 else [str(lane) for lane in range(lanes)]


def overall(report: Report) -> Verdict:
    return worst(target_verdict(target) for target in report.targets)


def target_verdict(target: TargetReport) -> Verdict:
    return worst(case.verdict for case in target.cases)


def headline(targets: Sequence[TargetReport]) -> str:
    """A run that ended early, or that was narrowed, never reads as a whole and clean one."""
    verdict = worst(map(target_verdict, targets))
    spoiler = next((finding for target in targets for finding in target.findings if finding.spoils), None)
    clean = verdict in ("pass", "quirk") and not spoiler
    answer = _HEADLINES[verdict]
    if verdict == "skipped" and any(case.hash for target in targets for case in target.cases):
        answer = "It ran, and nothing was judged. Give expected values, or a second target to compare with."
    if verdict == "mismatch" and not any(case.failures for target in targets for case in target.cases):
        answer = "Some shaders could not be compiled or run."
    if spoiler and verdict == "quirk":
        answer = f"{spoiler.title}. The specification allows it, but sound GPUs get it right."
    if unreached := [case for target in targets for case in target.cases if case.unreached]:
        cause = unreached[0].reason.partition("\n")[0]
        so_far = "No fault found until then." if clean else answer
        return f"Incomplete, with {counted(len(unreached), 'case')} not reached. {cause} {so_far}"
    if narrowed := next((target for target in targets if target.left_out), None):
        chosen = f"Partial: --only chose {counted(len(narrowed.cases), 'case')}, and left {narrowed.left_out:,} out."
        return f"{chosen} No fault found in those chosen." if clean else f"{answer} {chosen}"
    return answer


def spoiling_title(cause: str, kernels: Sequence[str]) -> str:
    return f"{cause}, which spoils {listed(kernels, most=3)}"


def worst_first(finding: Finding) -> tuple[int, bool, bool]:
    return WORST_FIRST.index(finding.verdict), not finding.spoils, finding.quiet


def is_minor(finding: Finding) -> bool:
    """Whether a line on it is enough."""
    return finding.verdict == "quirk" and not finding.spoils


def tally(target: TargetReport) -> str:
    return counts_text(Counter(case.verdict for case in target.cases))


def counts_text(counts: Counter[Verdict]) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in WORST_FIRST if counts[verdict])


def skip_reasons(target: TargetReport) -> list[tuple[str, int]]:
    return Counter(case.reason for case in target.cases if case.verdict == "skipped").most_common()


def inputs_text(example: Example) -> str:
    return ", ".join(f"{name} = {value}" for name, value in example.inputs.items())


def example_text(example: Example) -> str:
    inputs = inputs_text(example)
    place = f"for {inputs}" if inputs else f"at {list(example.coordinate)} of {example.tensor}"
    return f"got {example.actual}, expected {example.expected}, {place}"


def location_text(location: Location) -> str:
    return f"{location.file}:{location.line}: {location.text}"


def shared_findings(report: Report) -> list[Shared]:
    """Worst first. A finding that several targets have is told once; two of one target stay apart."""
    groups: dict[tuple[str, int], Shared] = {}
    for target in report.targets:
        seen: Counter[str] = Counter()
        for finding in target.findings:
            seen[finding.key] += 1
            groups.setdefault((finding.key, seen[finding.key]), []).append((target.id, finding))
    return sorted(groups.values(), key=lambda group: worst_first(group[0][1]))


def finding_sections(finding: Finding) -> list[tuple[str, str]]:
    """Headings with plain text, one statement a line, an end user's first. Empty sections and diffs are left out."""
    example = f"For example, {example_text(finding.example)}." if finding.example else ""
    sections = {
        "What happens": [finding.breaks, example, *finding.patterns],
        "What to do": [finding.advice],
        WORKAROUNDS: [*cure_lines(finding), *_failure_lines(finding)],
        "When it happens": condition_lines(finding),
        "Where it starts": [
            location_text(finding.location) if finding.location else "",
            finding.first_wrong_pass and f"The first wrong pass is {finding.first_wrong_pass}.",
            finding.probe and f"The construct also fails on its own, in {finding.probe}.",
        ],
        "Smallest case": _minimal_lines(finding.minimal) if finding.minimal else [],
        "Seen elsewhere": [finding.elsewhere],
        "Resembles (the cause may differ)": [
            f"{each.title} (in common: {'; '.join(each.shared)}): {each.url}" for each in finding.resembles
        ],
        "The rule": [finding.clause],
        "Note": [finding.note],
    }
    texts = {heading: "\n".join(filter(None, lines)) for heading, lines in sections.items()}
    return [(heading, text) for heading, text in texts.items() if text]


def cure_lines(finding: Finding) -> list[str]:
    """A verified change has a short line, with its proof on the next."""
    return [line for each in finding.workarounds if each.verified for line in _claim_and_proof(each) if line]


def cure_claims(finding: Finding) -> set[str]:
    """The short ones among the `cure_lines`, which are shown in green."""
    return {_claim_and_proof(each)[0] for each in finding.workarounds if each.verified}


def _failure_lines(finding: Finding) -> list[str]:
    """Changes that failed alike share a line."""
    failed: dict[str, list[str]] = {}
    for each in finding.workarounds:
        if not each.verified:
            failed.setdefault(each.outcome, []).append(each.change)
    return [workaround_text(Workaround("; ".join(changes), False, why)) for why, changes in failed.items()]


def change_text(workaround: Workaround) -> str:
    return workaround.change + (f" ({', '.join(workaround.switches)})" if workaround.switches else "")


def workaround_text(workaround: Workaround) -> str:
    return " ".join(_claim_and_proof(workaround)).strip()


def _claim_and_proof(workaround: Workaround) -> tuple[str, str]:
    cost = "" if workaround.cost is None else f" Run time at this size: {workaround.cost:.1f}x."
    status = "Verified" if workaround.verified else "Not verified"
    return f"{status}: {change_text(workaround)}.", f"{workaround.outcome}{cost}".strip()


def condition_lines(finding: Finding) -> list[str]:
    lines = [
        f"{'Cause' if each.cause else 'Trigger'}: {each.axis} is {listed(each.fails, 'or')}; "
        f"it does not happen with {listed(each.passes, 'or')}."
        for each in finding.conditions
    ]
    return lines + ([f"No difference is made by {listed(finding.irrelevant, 'or')}."] if finding.irrelevant else [])


def _minimal_lines(minimal: Minimal) -> list[str]:
    example = f": {example_text(minimal.example)}" if minimal.example else ""
    neighbour = [f"It passes with {minimal.neighbour_change}."] if minimal.neighbour else []
    return [minimal.case, f"Its output is {counted(minimal.texels, 'texel')}{example}.", *neighbour]
