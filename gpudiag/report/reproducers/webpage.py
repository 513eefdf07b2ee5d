"""A reproducer as one HTML file: the browser target's runner, the job, and the values that it should give."""

from collections.abc import Mapping

import msgspec
import numpy as np

from gpudiag.model.evidence import Frame
from gpudiag.paths import RESOURCES
from gpudiag.report.render.templates import render
from gpudiag.report.reproducers.failure import Reproduction
from gpudiag.targets.browser.messages import job_json


def webgl_page(wanted: Reproduction, title: str, facts: Mapping[str, str]) -> str:
    scripts = [(RESOURCES / name).read_text(encoding="utf-8") for name in ("webgl/runner.js", "report/reproducer.js")]
    expected = msgspec.json.encode(wanted.wrong and _expectations(wanted, wanted.wrong)).decode()
    return render(
        "reproducer.html",
        title=title,
        facts=facts,
        passes=wanted.job.passes,
        job=job_json(wanted.job),
        expected=expected.replace("<", "\\u003c"),
        scripts=scripts,
    )


def _expectations(wanted: Reproduction, wrong: Frame) -> dict[str, object]:
    """Numbers travel as the bytes of float64 arrays, since JSON has no NaN or infinity."""
    assert wrong.bounds
    expected, layout = wanted.expected(), wrong.layout
    columns = {
        "index": np.arange(expected.checked.size),
        "position": layout.positions(),
        "ideal": wrong.bounds.ideal,
        "lo": expected.lo,
        "hi": expected.hi,
        "gap_lo": expected.gap[0],
        "gap_hi": expected.gap[1],
    }
    with np.errstate(invalid="ignore"):
        numbers, inputs = (
            {name: values.ravel()[expected.checked].astype("<f8").tobytes() for name, values in arrays.items()}
            for arrays in (columns, wanted.operands)
        )
    return {"tensor": wrong.tensor, "element": layout.element, "shape": layout.shape, **numbers, "inputs": inputs}
