"""Where the dialects' texts differ, so do the verdicts."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

from gpudiag.checks.catalog import default_suite, find_case
from gpudiag.checks.plan import math_for
from gpudiag.errors import Unsupported
from gpudiag.numerics.bounds import FAULT, PASS, QUIRK
from gpudiag.running.attempt import Trial
from gpudiag.shader.dialects import gl_dialect, vulkan_dialect
from tests.dialects import info_for
from tests.faults import FaultyTarget, macro, result_of

DIALECTS = {
    "3.30": gl_dialect(False, 330, ()),
    "4.60": gl_dialect(False, 460, ()),
    "ES 3.00": gl_dialect(True, 300, ()),
    "ES 3.20": gl_dialect(True, 320, ()),
    "Vulkan": vulkan_dialect(()),
}
INF, LARGEST = np.inf, float(np.finfo(np.float32).max)


def grades(compute, result):
    """In the order of DIALECTS."""
    with np.errstate(all="ignore"):
        each = (compute(math_for(info_for(dialect))) for dialect in DIALECTS.values())
        return [int(bounds.grade(np.array([result], float))[0]) for bounds in each]


def one(value):
    return np.array([value], np.float32)


@pytest.mark.parametrize(
    ("compute", "result", "expected"),
    [
        (lambda m: m.div(one(1), one(0)), 5, [QUIRK, FAULT, QUIRK, FAULT, QUIRK]),
        (lambda m: m.div(one(1), one(0)), INF, [PASS] * 5),
        (lambda m: m.div(one(-1), one(0)), INF, [QUIRK] * 5),
        (lambda m: m.add(m.from_bits(one(INF)), 1.0), 0, [QUIRK, FAULT, QUIRK, QUIRK, QUIRK]),
        (lambda m: m.less(1.0, m.from_bits(one(INF))), 0, [QUIRK, FAULT, QUIRK, QUIRK, QUIRK]),
        (lambda m: m.max(m.from_bits(one(-INF)), 2.0), 7, [QUIRK, FAULT, QUIRK, QUIRK, QUIRK]),
        (lambda m: m.add(one(INF), 1.0), 0, [QUIRK] * 5),
        (lambda m: m.mul(m.from_bits(one(INF)), one(1e-40)), np.nan, [QUIRK] * 5),
        (lambda m: m.exp(m.from_bits(one(-INF))), 1, [QUIRK] * 5),
        (lambda m: m.mul(one(1e30), one(1e30)), 1, [QUIRK, FAULT, FAULT, FAULT, QUIRK]),
        (lambda m: m.mul(one(1e30), one(1e30)), LARGEST, [PASS] * 5),
        (lambda m: m.mul(m.mul(one(1e30), one(1e30)), one(1e-30)), np.nan, [QUIRK] * 5),
        (lambda m: m.exp(one(100)), 1, [QUIRK, FAULT, FAULT, FAULT, QUIRK]),
    ],
)
def test_infinities(compute, result, expected):
    assert grades(compute, result) == expected


@pytest.mark.parametrize(
    ("compute", "result", "in_glsl", "on_vulkan"),
    [
        (lambda m: m.call("sin", one(0.5)), np.sin(0.5) + 0.0008, QUIRK, FAULT),
        (lambda m: m.call("sin", one(0.5)), np.cos(0.5), FAULT, FAULT),
        (lambda m: m.call("atan", one(1e-20)), 0, PASS, FAULT),
        (lambda m: m.atan2(one(1e25), one(1e25)), 0, QUIRK, FAULT),
        (lambda m: m.atan2(one(0), one(-1)), 1.234, FAULT, FAULT),
        (lambda m: m.atan2(one(0), one(-1)), -np.pi, PASS, PASS),
        (lambda m: m.mod(one(41), one(41)), 20, FAULT, FAULT),
        (lambda m: m.mod(one(41), one(41)), 41, QUIRK, QUIRK),
    ],
)
def test_trigonometry_and_separate_right_answers(compute, result, in_glsl, on_vulkan):
    assert grades(compute, result) == [in_glsl] * 4 + [on_vulkan]


@pytest.mark.parametrize("api", ["gl", "gles"])
@pytest.mark.parametrize(
    "fault",
    [
        "max(x, y) mix(max(x, y), vec4(7), isinf(x))",
        "lessThan(x, y) lessThan(x * vec4(not(isinf(y))) + 1e9 * vec4(isinf(y)), min(y, 1e8))",
    ],
)
def test_a_driver_that_mishandles_infinity_has_a_fault(request, api, fault):
    case = f"infinity.arithmetic:made_by={'bits' if api == 'gl' else 'division'}"
    assert result_of(FaultyTarget(request.getfixturevalue(api), macro(fault)), case).verdict == "fault"


@pytest.mark.parametrize(
    ("quotient", "verdict"), [("vec4(3.4028235e38) + a * zero", "quirk"), ("vec4(5.0 + zero)", "fault")]
)
def test_before_glsl_460_a_division_by_zero_may_saturate(gl, quotient, verdict):
    older = FaultyTarget(gl, lambda source: source.replace("abs(a) / zero", quotient))
    older.info = replace(gl.info, dialect=gl_dialect(False, 410, ()))
    assert result_of(older, "infinity.arithmetic:made_by=division").verdict == verdict


@pytest.mark.parametrize("name", ["determinant", "inverse"])
@pytest.mark.parametrize(("factor", "verdict"), [(1.0001, "quirk"), (1.2, "fault")])
def test_a_matrix_function_with_no_precision_may_be_rough(gl, name, factor, verdict):
    assert result_of(FaultyTarget(gl, macro(f"{name}(x) ({name}(x) * {factor})")), f"builtin.{name}").verdict == verdict


@pytest.mark.parametrize(("api", "verdict"), [("gl", "fault"), ("vulkan", "quirk")])
def test_an_unselected_nan_may_leak_only_on_vulkan(request, api, verdict):
    leaking = FaultyTarget(request.getfixturevalue(api), macro("mix(a, b, c) (a + b)"))
    assert result_of(leaking, "lanes.select:stage=compute").verdict == verdict


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("builtin.int_max:precision=mediump", "max(a, b) clamp(max(a, b), -2048, 2048)"),
        ("builtin.uint_min:precision=mediump", "min(a, b) (min(a, b) & 0x7FFFu)"),
        ("builtin.round", "round(a) mix(round(a), a, equal(fract(a), vec4(0.5)))"),
        ("storage.upload:sampler=mediump", "texelFetch(t, at, lod) (texelFetch(t, at, lod) * 1.01)"),
    ],
)
def test_what_the_specification_promises_is_tested(gles, case, fault):
    assert result_of(FaultyTarget(gles, macro(fault)), case).verdict == "fault"


def test_a_negative_quotient_may_round_either_way_but_no_further(gl):
    def dividing(quotient):
        return FaultyTarget(gl, lambda source: source.replace("a / b", quotient))

    case = "builtin.int_divide:region=undefined"
    floored = "a / b - ivec4(notEqual(a / b * b, a)) * ivec4(lessThan(a ^ b, ivec4(0)))"
    assert [result_of(dividing(each), case).verdict for each in (floored, "abs(a / b)")] == ["quirk", "fault"]


def jobs(info):
    for case in (each for each in default_suite() if each.axes.get("region", "ordinary") == "ordinary"):
        if case.check.family != "builtin" or case.check.batch == "builtin.bits":
            try:
                yield case, Trial(case).prepare(info).job
            except Unsupported as reason:
                yield case, str(reason)


def test_no_sampler_or_image_has_a_precision_on_the_desktop():
    """Before GLSL 4.40 only integers and floats take one, which glslang does not enforce."""
    sources = {
        step.module.text for _, job in jobs(info_for(gl_dialect(False, 430, ()))) for step in getattr(job, "passes", ())
    }
    assert len(sources) > 200
    assert not [source for source in sources if re.search(r"(high|medium|low)p\s+[iu]?(sampler|image)", source)]


def test_the_suite_fits_four_storage_buffers_and_a_job_past_a_limit_is_skipped():
    info = info_for(gl_dialect(True, 310, ("GL_EXT_color_buffer_float",)))
    least = replace(info, limits=info.limits | {"storage_buffers": 4})
    assert not [case.id for case, job in jobs(least) if "storage buffers" in str(job)[:200]]
    with pytest.raises(Unsupported, match="may have 2 storage buffers, and the case needs 3"):
        Trial(find_case("builtin.add:stage=compute")).prepare(replace(info, limits={"storage_buffers": 2}))
