import itertools
import random
import re
import threading

import msgspec
import pytest
from msgspec.structs import replace

from gpudiag.model.job import Outcome
from gpudiag.model.results import Report
from gpudiag.wording import finding_sections
from tests.browser import webgl_target
from tests.diagnosis.planted import (
    MINIMUM,
    Counting,
    bit_test_spoils_vec4_min,
    cures,
    diagnosed,
    faults_of,
    findings_of,
    leaky_float_mask,
    rough_exp,
    together,
    tried,
    wrong_tanh,
)
from tests.faults import FaultyTarget, macro

TANH = "activation.tanh:*stage=compute*"


@pytest.fixture(scope="module")
def mask_run(gl):
    return diagnosed(FaultyTarget(gl, leaky_float_mask), *MINIMUM)


def test_a_sound_driver_has_no_findings_and_gets_no_more_jobs(gl):
    target = Counting(gl, "never", None)
    assert findings_of(target, *MINIMUM) == []
    assert target.jobs == len(MINIMUM)


def test_one_cause_is_one_finding_with_its_cause_told_from_its_trigger(mask_run):
    (finding,) = mask_run.report.targets[0].findings
    assert len(finding.cases) == 3
    assert "float" in finding.title
    assert [(each.axis, each.fails, each.cause) for each in finding.conditions] == [
        ("nan_mask", ("float",), True),
        ("layout", ("packed",), False),
    ]
    assert "shapes" in finding.irrelevant
    assert [each.key for each in finding.resembles] == ["R01"]


def test_workarounds_have_their_diff_and_switch_and_failed_ones_are_kept(mask_run):
    (finding,) = mask_run.report.targets[0].findings
    assert cures(finding) == ["nan_mask=bool", "layout=unpacked"]
    assert "+bvec4 either_nan" in tried(finding, "nan_mask=bool").diff
    assert "WEBGL_PACK" in tried(finding, "layout=unpacked").switches[0]
    assert not tried(finding, "shapes=literals").verified
    assert "nan_mask=bool" in dict(finding_sections(finding))["What to do"]
    assert msgspec.json.decode(msgspec.json.encode(mask_run.report), type=Report) == mask_run.report


def test_the_minimal_case_fails_and_its_neighbour_passes(mask_run):
    minimal = mask_run.report.targets[0].findings[0].minimal
    failing, passing = (mask_run.evidence["gl", key] for key in (minimal.evidence, minimal.neighbour_evidence))
    assert minimal.texels == 1
    assert failing.frames[-1].grade == 2
    assert passing.frames[-1].grade == 0
    assert failing.job.resources == passing.job.resources


def test_two_causes_are_two_findings_each_with_its_probe(gl):
    target = FaultyTarget(gl, together(rough_exp, macro("sin(x) (sin(x) + 0.1)")))
    only = ("builtin.[es][xi][pn]:*highp*ordinary*vec4", "builtin.cos:*highp*ordinary*vec4", "activation.sigmoid:*")
    exp, sin = sorted(faults_of(target, *only), key=lambda finding: finding.title)
    assert exp.title.startswith("exp()") and sin.title.startswith("sin()")
    assert {case.partition(":")[0] for case in exp.cases} == {"builtin.exp", "activation.sigmoid"}
    assert exp.probe.startswith("builtin.exp:")
    assert all(case.startswith("builtin.sin:") for case in sin.cases)


def test_two_faults_in_different_kernels_each_get_their_cure(gl):
    found = faults_of(FaultyTarget(gl, together(leaky_float_mask, wrong_tanh)), *MINIMUM, TANH)
    assert sorted(cures(finding)[0] for finding in found) == ["nan_mask=bool", "tanh=negative_exp"]


def test_a_half_fix_is_not_verified_and_the_two_changes_together_are(gl):
    target = FaultyTarget(gl, together(leaky_float_mask, bit_test_spoils_vec4_min))
    (finding,) = faults_of(target, "binary.minimum:nan_mask=float,nan_test=bits")
    half_fix = tried(finding, "nan_mask=bool")
    assert not half_fix.verified
    assert "still wrong" in half_fix.outcome and "NaN" not in half_fix.outcome
    assert "nan_mask=bool,nan_test=builtin" in cures(finding)


def test_a_change_that_cures_only_the_clearest_case_is_extended(gl):
    found = faults_of(FaultyTarget(gl, together(leaky_float_mask, bit_test_spoils_vec4_min)), *MINIMUM)
    finding = next(each for each in found if any("float,nan_test=bits" in case for case in each.cases))
    assert "nan_mask=bool,nan_test=builtin" in cures(finding)
    assert not {"nan_mask=bool", "nan_test=builtin"} & set(cures(finding))


def test_a_change_that_breaks_a_passing_case_is_not_verified(gl):
    bool_mask_breaks_pow = macro("pow(x, y) (pow(x, y) + 1.0)", when="bvec4 mask_of")
    target = FaultyTarget(gl, together(leaky_float_mask, bool_mask_breaks_pow))
    (finding,) = faults_of(target, "binary.minimum:nan_mask=float", "binary.pow:nan_mask=float")
    assert "breaks a case that passed: binary.pow" in tried(finding, "nan_mask=bool").outcome
    assert "nan_mask=bool" not in cures(finding)


def test_nothing_cures_it_and_lower_precision_does_not_count(gl):
    (finding,) = faults_of(FaultyTarget(gl, rough_exp), "softmax.pack4:storage=fp32,shape=8x7")
    assert cures(finding) == []
    assert "less precision" in tried(finding, "storage=fp16_packed").outcome
    assert "Nothing helped" in finding.advice
    assert finding.first_wrong_pass.startswith("2 of 4")
    assert finding.probe.startswith("builtin.exp:")


def test_lost_lanes_are_named_and_the_broadcast_is_verified(gl):
    junk = macro("packHalf2x16(v) (packHalf2x16(v) & 0xFFFFu | 0x54000000u)", when=r"\bmax\(")
    (finding,) = findings_of(FaultyTarget(gl, junk), "softmax.pack4:*storage=fp16_packed*")
    assert "lanes G and A" in finding.title and "packHalf2x16()" in finding.title
    assert "workspace_read=first_lane" in cures(finding)
    assert "still fail" in tried(finding, "workspace_read=first_lane").outcome


def test_a_fault_that_strikes_one_run_in_five_is_counted_and_luck_cures_nothing(gl):
    dice = random.Random(3)

    def sometimes(source):
        return wrong_tanh(source) if dice.random() < 0.2 else source

    target = FaultyTarget(gl, sometimes)
    target.slots = 1
    (finding,) = faults_of(target, *(f"activation.tanh:shape={size}" for size in range(20, 40)))
    failed, runs = map(int, re.search(r"(\d+) of (\d+) reruns", finding.patterns[0]).groups())
    assert 0 < failed < runs / 2
    assert cures(finding) == ["tanh=negative_exp"]


@pytest.mark.parametrize(("every", "verified"), [(5, False), (10**6, True)])
def test_a_crash_is_cured_only_by_a_change_that_survives_many_compiles(gl, every, verified):
    compiles = itertools.count(1)

    def crash_at_times(job, outcome):
        return Outcome("crashed") if job.recompile and next(compiles) % every == 0 else outcome

    target = Counting(gl, r"\bvec4\(is_nan\(a\)\)", Outcome("crashed"), damage=crash_at_times)
    (finding,) = faults_of(target, *MINIMUM)
    assert ("nan_mask=bool" in cures(finding)) == verified


def test_a_broken_built_in_claims_a_probe_that_calls_it_in_an_earlier_pass(gl):
    truncating = FaultyTarget(gl, macro("floor(x) trunc(x)"))
    (finding,) = findings_of(truncating, "builtin.floor:*=ordinary,*", "storage.rgba8_encoding")
    assert "floor()" in finding.title
    assert "storage.rgba8_encoding:float_bytes=arithmetic" in finding.cases


def test_the_comparison_nan_test_is_one_quirk_with_a_cure(gl):
    never_true = FaultyTarget(gl, lambda source: source.replace("false : v != 0.0", "false : false"))
    (finding,) = findings_of(never_true, "nan.test:*=[bc]*", "binary.minimum:nan_test=compare,region=special")
    assert finding.verdict == "quirk"
    assert finding.probe.startswith("nan.test:nan_test=compare")
    assert cures(finding) == ["nan_test=builtin"]


def test_a_probe_shrinks_to_one_texel_beside_an_input_that_passes(gl):
    above_ten = macro("floor(x) (floor(x) + step(10.0, x))")
    (finding,) = faults_of(FaultyTarget(gl, above_ten), "builtin.floor:*highp*ordinary*")
    assert any("only for a from 10 " in sentence for sentence in finding.patterns)
    assert finding.minimal.texels == 1
    assert finding.minimal.neighbour_change.startswith("a = ")


def test_a_planted_fault_is_cured_on_vulkan(vulkan):
    (finding,) = faults_of(FaultyTarget(vulkan, wrong_tanh), TANH)
    assert cures(finding) == ["tanh=negative_exp"]


def test_a_planted_fault_is_cured_on_webgl():
    with webgl_target() as (webgl, _):
        (finding,) = faults_of(FaultyTarget(webgl, wrong_tanh), "activation.tanh:*ordinary*fragment*")
    assert cures(finding) == ["tanh=negative_exp"]


def test_faults_that_need_the_same_qualifier_and_stage_are_one_finding(gles):
    spoil = macro("texelFetch(t, p, l) (texelFetch(t, p, l) + texelFetch(t, p, l))", when="mediump")
    (finding,) = faults_of(FaultyTarget(gles, spoil), "builtin.fma:*ordinary*scalar", "reduce.sum:*ordinary*serial")
    assert "mediump" in finding.title and "fragment" in finding.title
    assert {case.partition(":")[0] for case in finding.cases} == {"builtin.fma", "reduce.sum"}


def test_a_hang_is_cured_without_being_repeated(gl):
    target = Counting(gl, r"\btanh\(", Outcome("hung", message="No answer."))
    (finding,) = findings_of(target, TANH, "builtin.tanh:stage=compute")
    assert finding.title == "Shaders with tanh() hang the driver"
    assert cures(finding) == ["tanh=negative_exp"]
    assert target.ended == len(finding.cases)


def test_nothing_runs_again_after_a_lost_device(gl):
    target = Counting(gl, r"\bmax\(a", Outcome("lost", message="Reset."), rewrite=leaky_float_mask)
    found = findings_of(target, *MINIMUM)
    assert [finding.verdict for finding in found] == ["crash", "fault"]
    assert target.jobs == len(MINIMUM)
    assert "reset" in found[1].note


def test_a_cancel_during_the_diagnosis_still_gives_findings(gl):
    cancel, progress = threading.Event(), []

    def on_diagnosis(info, done, total):
        progress.append((done, total))
        cancel.set()

    run = diagnosed(FaultyTarget(gl, leaky_float_mask), *MINIMUM, cancel=cancel, on_diagnosis=on_diagnosis)
    (finding,) = run.report.targets[0].findings
    assert "cancelled" in finding.note
    assert b'"workarounds":[]' in msgspec.json.encode(finding)
    assert (progress[0], progress[-1]) == ((0, 3), (3, 3))


def test_a_fault_in_every_shader_is_one_finding(gl):
    def flip_a_bit(job, outcome):
        def damaged(reads):
            return {name: data[:3] + bytes([data[3] ^ 0x20]) + data[4:] for name, data in reads.items()}

        return replace(outcome, passes=tuple(replace(each, reads=damaged(each.reads)) for each in outcome.passes))

    found = faults_of(FaultyTarget(gl, damage=flip_a_bit), "builtin.int_*:*highp*ordinary*fragment*vec4")
    assert len(found) == 1
    assert len(found[0].cases) > 15
