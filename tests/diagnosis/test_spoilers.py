"""A quirk that spoils an operator which sound references get right."""

import pytest

from gpudiag import wording
from gpudiag.checks.catalog import find_case, select
from gpudiag.diagnosis.findings import topic_of
from gpudiag.model.results import CaseResult
from gpudiag.report.compare.elsewhere import with_references
from gpudiag.report.compare.pair import compare_runs
from gpudiag.session import Request, run_checks
from tests.faults import FaultyTarget, macro

CASES = select(["softmax.pack4*special*", "builtin.exp:*highp*special*", "activation", "nan.test", "binary.pow"])


@pytest.mark.parametrize(
    ("fault", "call", "spoils", "elsewhere"),
    [
        ("exp(x) mix(exp(x), exp(clamp(x, 0., 0.)), isinf(x))", "exp()", ("softmax.pack4",), "Seen on none"),
        (
            "tanh(x) ((exp(2. * (x)) - 1.) / (exp(2. * (x)) + 1.))",
            "tanh",
            ("activation.tanh", "activation.gelu"),
            "references: SwiftShader (webgl).",
        ),
    ],
)
def test_it_is_a_finding_of_its_own_and_leads(gl, fault, call, spoils, elsewhere):
    faulty = FaultyTarget(gl, macro(fault))
    run = with_references(run_checks([faulty], Request(CASES)))
    report = run.report
    first, *others = report.targets[0].findings
    assert (first.verdict, first.spoils) == ("quirk", spoils) and first.title.startswith(call)
    assert others and not any(each.spoils for each in others)
    assert wording.headline(report.targets).startswith(first.title)
    assert elsewhere in first.elsewhere and first.key not in {each.key for each in others}
    assert first.title in {
        each.name for each in compare_runs(run_checks([gl], Request(CASES)), run).targets[0].findings
    }
    (smallest,) = run_checks([faulty], Request([find_case(first.minimal.case)])).report.targets[0].findings
    assert smallest.key == first.key


def test_the_quirks_that_sound_drivers_have_do_not_lead(gl):
    report = run_checks([gl], Request(CASES)).report
    assert report.targets[0].findings and wording.headline(report.targets).startswith("No fault found.")


def test_a_fault_in_progress_does_not_take_the_name_of_a_quirk():
    case = find_case("nan.test")
    as_fault, as_quirk = (topic_of(CaseResult(case.id, each, 1), case.topic) for each in ("fault", "quirk"))
    assert as_fault.title != as_quirk.title == case.topic.title
