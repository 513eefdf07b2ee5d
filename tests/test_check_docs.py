"""The list of field reports, the checks and their two pages agree."""

import re
import tomllib
from pathlib import Path

from gpudiag.checks.catalog import all_checks, default_suite
from gpudiag.paths import RESOURCES
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.shader.library import SHIPPED
from tests.faults import FaultyTarget, macro

DOCS = Path(__file__).parent.parent / "docs"
REPORTS = tomllib.loads((RESOURCES / "field_reports.toml").read_text(encoding="utf-8"))
CHECKS_PAGE = (DOCS / "checks.md").read_text(encoding="utf-8")


def test_the_default_suite_covers_every_report():
    assert {key for case in default_suite() for key in case.check.reports} == set(REPORTS)


def test_the_page_names_checks_that_cover_each_report():
    rows = dict(re.findall(r"^\| \[(R\d+)\](.*)$", (DOCS / "field-reports.md").read_text(encoding="utf-8"), re.M))
    assert list(rows) == list(REPORTS)
    for key, row in rows.items():
        named = re.findall(r"`(.+?)`", row)
        assert named and all(key in all_checks()[name].reports for name in named), key
        assert all(REPORTS[key][field] in row for field in ("url", "title", "device", "blame")), key


def test_every_family_is_described():
    assert {family for name in all_checks() if f"`{(family := name.split('.')[0])}`" not in CHECKS_PAGE} == set()


def test_the_example_check_passes_and_notices_a_fault(gl):
    blocks = dict(re.findall(r"```(glsl|python)\n(.*?)```", CHECKS_PAGE, re.S))
    module = {}
    exec(blocks["python"], module)
    library = SHIPPED.edited({"probes/softplus.glsl": blocks["glsl"]})
    faulty = FaultyTarget(gl, macro("exp(x) (exp(x) * 1.0002)"))
    for case in module["CHECKS"][0].default_cases():
        verdicts = [run_trial(target, Trial(case, library=library)).result.verdict for target in (gl, faulty)]
        assert verdicts == ["pass", "mismatch"]
