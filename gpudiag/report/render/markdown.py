"""summary.md, to paste into an issue, and each finding's finding.md."""

import re
from collections.abc import Iterable, Sequence

from gpudiag import wording
from gpudiag.model.results import Finding, Report
from gpudiag.report.render.environment import run_facts, target_facts
from gpudiag.sweep import table

_MOST_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
_MOST_LINES = 12  # of one section in the summary
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])")


def summary_markdown(report: Report) -> str:
    lines = ["## gpudiag report", "", f"**{_text(wording.headline(report.targets))}**", ""]
    if report.targets and all(target.software for target in report.targets):
        lines += [wording.SOFTWARE_ONLY, ""]
    lines += ["| Target | GPU | Driver | Cases |", "|---|---|---|---|"]
    lines += [_row(each.id, each.renderer, each.info.driver, wording.tally(each)) for each in report.targets]
    lines += [_row(name, "not tested", "", reason) for name, reason in report.untested.items()]
    findings = [(shared[0][1], _places(shared)) for shared in wording.shared_findings(report)]
    for finding, targets in findings:
        if not wording.is_minor(finding):
            lines += ["", f"### {finding.verdict}: {_text(finding.title)}", ""]
            lines += [f"On {_text(targets)}. First case: {_code(finding.cases[0])}", *_sections(finding, _MOST_LINES)]
    if quirks := [_quirk_line(finding, targets) for finding, targets in findings if wording.is_minor(finding)]:
        lines += ["", "### Quirks", "", f"Each is {wording.MEANINGS['quirk']}.", "", *quirks]
    for target in report.targets:
        if any(case.sweep for case in target.cases):
            lines += [
                "",
                f"### Sweep on {_text(target.id)}",
                "",
                _row(*table.COLUMNS),
                "|---" * len(table.COLUMNS) + "|",
            ]
            lines += [*(_row(*table.row(case)) for case in target.cases), "", table.footnote(target.cases)]
    text = "\n".join(lines)
    if len(text) > _MOST_CHARACTERS - 8000:
        text = text[: _MOST_CHARACTERS - 8000].rpartition("\n")[0] + "\n\nThe rest is in report.html."
    return "\n".join([text, *_appendix(report), ""])


def finding_markdown(finding: Finding, files: Sequence[str]) -> str:
    lines = [f"# {finding.verdict}: {_text(finding.title)}", *_sections(finding)]
    for workaround in finding.workarounds:
        if workaround.diff:
            lines += ["", f"**The change for {_text(workaround.change)}**", "", _fenced(workaround.diff, "diff")]
    lines += ["", "**Files**", "", *(f"- {_text(file)}" for file in files)] if files else []
    return "\n".join([*lines, "", "**Cases**", "", *(f"- {_code(case)}" for case in finding.cases), ""])


def _places(shared: wording.Shared) -> str:
    return wording.listed([f"{target} ({wording.counted(len(finding.cases), 'case')})" for target, finding in shared])


def _sections(finding: Finding, most: int | None = None) -> list[str]:
    lines = []
    for heading, text in wording.finding_sections(finding):
        lines += ["", f"**{heading}**", "", *(f"- {_text(line)}" for line in text.splitlines()[:most] if line.strip())]
    return lines


def _quirk_line(finding: Finding, targets: str) -> str:
    example = f"; {wording.example_text(finding.example)}" if finding.example else ""
    cures = [each.change for each in finding.workarounds if each.verified]
    cure = f" Verified workaround: {_code(cures[0])}." if cures else ""
    unusual = f" {_text(finding.elsewhere)}" if finding.rare else ""
    return f"- **{_text(finding.title)}**, on {_text(targets + example)}.{cure}{unusual}"


def _appendix(report: Report) -> list[str]:
    lines = [
        "",
        "<details><summary>Environment, and what was not tested</summary>",
        *_table("Run", run_facts(report).items()),
    ]
    for target in report.targets[:8]:
        skipped = [(f"{count:,} skipped", reason) for reason, count in wording.skip_reasons(target)[:_MOST_LINES]]
        lines += _table(target.id, [*target_facts(target).items(), *skipped])
    return [*lines, "", "</details>"]


def _table(heading: str, facts: Iterable[tuple[str, str]]) -> list[str]:
    return ["", _row(heading, ""), "|---|---|", *(_row(name, text[:300]) for name, text in facts)]


def _row(*cells: str) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def _text(text: str) -> str:
    # A word joiner keeps "@name" from notifying anybody.
    return _MARKUP.sub(r"\\\g<0>", _one_line(text)).replace("@", "@\u2060")


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, gap = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{gap}{_one_line(text)}{gap}{ticks}"


def _fenced(text: str, language: str) -> str:
    return f"{_ticks(text, 3)}{language}\n{text.rstrip()}\n{_ticks(text, 3)}"
