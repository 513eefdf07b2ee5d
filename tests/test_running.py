"""Verdicts from what a target gives back, shared programs, and the evidence that is kept."""

import dataclasses
import re
import threading

import numpy as np
import pytest

from gpudiag.checks.catalog import find_case, select
from gpudiag.checks.probe import probe
from gpudiag.model.job import Outcome
from gpudiag.numerics.bounds import FAULT
from gpudiag.running.attempt import Trial
from gpudiag.running.runner import Runner
from gpudiag.running.trial import run_trial
from gpudiag.shader.library import SHIPPED, shipped_files
from tests.faults import FaultyTarget, macro, result_of

EXP = "builtin.exp:region=ordinary"
WRONG_EXP = macro("exp(x) (exp(x) * 1.0002)")
SHARED = "uniform int operation"


def ending_as(status, when="", **fields):
    return lambda job, outcome: Outcome(status, **fields) if re.search(when, job.passes[0].module.text) else outcome


@pytest.mark.parametrize(
    ("status", "verdict"),
    [
        *[(status, "crash") for status in ("crashed", "hung", "lost")],
        *[("rejected", "fault"), ("stopped", "skipped"), ("error", "error")],
    ],
)
def test_each_ending_has_its_verdict(gl, status, verdict):
    result = result_of(FaultyTarget(gl, damage=ending_as(status, message="why")), "lanes.swizzle")
    assert (result.verdict, result.values, result.reason) == (verdict, 0, "why")


def test_a_refusal_by_our_own_compiler_is_our_error(gl):
    target = FaultyTarget(gl, damage=ending_as("rejected", reached_driver=False))
    assert result_of(target, "lanes.swizzle").verdict == "error"


def test_an_exception_of_ours_is_an_error(gl):
    result = result_of(FaultyTarget(gl, damage=lambda job, outcome: 1 / 0), "lanes.swizzle")
    assert result.verdict == "error" and "ZeroDivisionError" in result.reason


@pytest.mark.parametrize("edit", ["return exp(a) * 2.0;", "return exp(a;", "return $missing;"])
def test_an_edited_shader_is_never_the_drivers_fault(gl, edit):
    path = "snippets/builtin/exponential.glsl"
    library = SHIPPED.edited({path: shipped_files()[path].replace("return exp(a);", edit)})
    assert result_of(gl, EXP, library=library).verdict == "mismatch"


def test_a_missing_feature_is_skipped_with_the_reason(gl):
    result = result_of(gl, f"{EXP},precision=mediump")
    assert result.verdict == "skipped" and "mediump" in result.reason


def test_a_lane_that_is_never_written_shows(gl):
    lazy = FaultyTarget(gl, lambda source: source.replace("< texel_count", "< texel_count - 1u"))
    result = result_of(lazy, f"{EXP},stage=compute")
    assert (result.verdict, result.failures, result.example.actual) == ("fault", 4, "never written")


def test_the_seed_decides_the_inputs(gl):
    first, again, other = (result_of(gl, EXP, seed=seed).hash for seed in (1, 1, 2))
    assert first == again != other


def test_each_pass_is_judged_from_what_it_really_got(gl):
    attempt = run_trial(FaultyTarget(gl, WRONG_EXP), Trial(find_case("softmax.pack4")))
    passes = [each for each in attempt.frames if each.role == "pass"]
    guilty = [index for index, step in enumerate(attempt.prepared.job.passes) if "exp(" in step.module.text]
    assert [each.step for each in passes if each.grade] == guilty == [attempt.result.first_wrong_pass]


def test_a_case_that_is_judged_only_at_its_end_counts_its_values(gl):
    assert result_of(gl, "storage.rgba8_encoding").values > 0


def sharing_a_program(target, cancel=None):
    """By built-in: the results of three that can share a program."""
    cases = [find_case(f"builtin.{name}:region=ordinary") for name in ("exp", "exp2", "sqrt")]
    attempts = []
    Runner(target, cancel).run_all([Trial(case) for case in cases], attempts.append)
    assert len(attempts) == len({each.case for each in attempts})
    return {each.case.check.name.removeprefix("builtin."): each.result for each in attempts}


def verdicts(results):
    return [results[name].verdict for name in ("exp", "exp2", "sqrt")]


def recording(target, sources):
    return FaultyTarget(target, lambda source: sources.append(source) or source)


def test_built_ins_share_one_program_and_get_the_same_results(gl):
    sources = []
    results = sharing_a_program(recording(gl, sources))
    assert len(set(sources)) == 1
    assert results["exp"] == result_of(gl, EXP)


def test_a_fault_in_a_shared_program_is_confirmed_alone(gl):
    results = sharing_a_program(FaultyTarget(gl, WRONG_EXP))
    assert verdicts(results) == ["fault", "pass", "pass"] and not results["exp"].note


@pytest.mark.parametrize(("status", "verdict"), [("crashed", "crash"), ("hung", "crash"), ("rejected", "fault")])
def test_a_shared_program_that_dies_costs_only_the_guilty_case(gl, status, verdict):
    assert verdicts(sharing_a_program(FaultyTarget(gl, damage=ending_as(status, r"sqrt\(")))) == [
        "pass",
        "pass",
        verdict,
    ]


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ({"rewrite": macro("exp(x) (exp(x) * 1.0002)", when=SHARED)}, "fault"),
        ({"damage": ending_as("crashed", SHARED)}, "crash"),
        ({"damage": ending_as("rejected", SHARED)}, "fault"),
    ],
)
def test_a_failure_that_shows_only_together_is_kept(gl, fault, verdict):
    results = sharing_a_program(FaultyTarget(gl, **fault))
    assert verdicts(results) == [verdict, "pass", "pass"]
    assert "program of its own" in results["exp"].note


def test_a_shared_program_that_is_only_slow_is_no_crash(gl):
    assert verdicts(sharing_a_program(FaultyTarget(gl, damage=ending_as("hung", SHARED)))) == ["pass"] * 3


def test_nothing_is_rerun_after_a_lost_device(gl):
    sources = []
    results = sharing_a_program(recording(FaultyTarget(gl, damage=ending_as("lost", SHARED)), sources))
    assert verdicts(results) == ["crash", "pass", "pass"] and len(sources) == 3


def test_a_cancel_leaves_the_remaining_cases_out(gl):
    cancel = threading.Event()
    assert list(sharing_a_program(FaultyTarget(gl, lambda source: cancel.set() or source), cancel)) == ["exp"]


def test_kernels_and_nan_probes_never_share():
    assert not [
        case.id for case in select([]) if case.check.batch and (case.check.kind == "kernel" or "nan." in case.id)
    ]


@pytest.mark.parametrize("width", ["vec4", "scalar"])
def test_a_probe_keeps_its_worst_values_with_a_job_that_repeats_them(gl, width):
    target = FaultyTarget(gl, macro("exp(x) (exp(x) * (1.0 + 0.01 * step(79.9, x)))"))
    attempt = run_trial(target, Trial(find_case(f"{EXP},width={width}")))
    evidence = attempt.evidence()
    output = evidence.frames[-1]
    assert output.actual.size == 256
    assert 0 < attempt.result.failures == (output.grades == FAULT).sum()
    assert np.array_equal(output.actual, attempt.frames[-1].actual[list(evidence.kept_texels)])
    again = dataclasses.replace(output, data=target.run(evidence.job, 60).passes[0].reads["result"])
    assert np.array_equal(again.values(), output.values())
    assert attempt.evidence(whole=True).frames[-1].values().size == attempt.result.values


def test_a_crash_keeps_its_job_and_inputs(gl):
    evidence = run_trial(FaultyTarget(gl, damage=ending_as("crashed", message="why")), Trial(find_case(EXP))).evidence()
    assert [frame.role for frame in evidence.frames] == ["input"] and evidence.logs == ("why",)
    assert gl.run(evidence.job, 60).status == "done"


def test_shared_bounds_are_not_reused_for_other_inputs(gl):
    def build(setup):
        values = {"a": np.full((1, 4), setup.seed, np.float32)}
        plan = probe(setup, "probes/nan_test.glsl", values, lambda m, a: a.ideal - 1, output="u32")
        return dataclasses.replace(plan, same_bounds_as="careless")

    case = dataclasses.replace(find_case("nan.test").check, build=build).case()
    assert [run_trial(gl, Trial(case, seed)).result.verdict for seed in (1, 2)] == ["pass", "fault"]
