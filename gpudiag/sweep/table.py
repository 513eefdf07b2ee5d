"""A sweep's results as rows of text, for the terminal, the window and the report."""

import re

import numpy as np

from gpudiag.errors import BadInput
from gpudiag.model.results import CaseResult

COLUMNS = ("Function", "Verdict", "Worst ULP", "At input", "Forbidden", "Quirks", "Inputs tried")


def function_name(case_id: str) -> str:
    return case_id.removeprefix("sweep.").replace(":format=fp16", " (fp16)")


def input_value(bits: str) -> np.float32:
    if not re.fullmatch("0x[0-9a-f]{8}", bits):
        raise BadInput(f"The report is damaged: a sweep names the input {bits[:20]!r}.")
    return np.uint32(int(bits, 16)).view(np.float32)


def row(case: CaseResult) -> tuple[str, ...]:
    if not (sweep := case.sweep):
        return (function_name(case.id), case.verdict, *[""] * (len(COLUMNS) - 2))
    return (
        function_name(case.id),
        case.verdict,
        f"{case.max_ulp or 0:.4g}",
        f"{input_value(case.worst_input)!s} ({case.worst_input})" if case.max_ulp else "",
        f"{sweep.faults:,}",
        f"{sweep.quirks:,}",
        "all" if case.values == sweep.inputs else f"{case.values / max(sweep.inputs, 1):.2%}",
    )


def footnote(cases: list[CaseResult]) -> str:
    """Who counted, and how much was left untried."""
    sweeps = [(case, case.sweep) for case in cases if case.sweep]
    notes = []
    if any(sweep.counted_by == "gpu" for _, sweep in sweeps):
        notes.append(
            "Totals are as counted by the GPU; the CPU rejudged each binade's worst input and sampled failures."
        )
    if any(sweep.counted_by == "cpu" and case.values < sweep.inputs for case, sweep in sweeps):
        notes.append("Where the GPU could not judge, the CPU judged an even sample; --sample 32 tries all.")
    return " ".join(notes)
