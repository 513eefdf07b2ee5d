import numpy as np
import pytest

from gpudiag.checks.catalog import all_checks, default_suite, find_case
from gpudiag.checks.families.argminmax import windows
from gpudiag.checks.families.half import ROUNDING_FACT
from gpudiag.errors import BadInput
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.faults import FaultyTarget, macro, result_of

KERNELS = [name for name, check in all_checks().items() if check.kind == "kernel"]


def swap(old, new):
    return lambda source: source.replace(old, new)


FLOAT_MASK_OFF_ZERO = swap("vec4(is_nan(b))", "(vec4(is_nan(b)) + 1e-30)")
ODD_HALVES_LOST = macro("packHalf2x16(v) (packHalf2x16(v) & 0xFFFFu | 0x5BCD0000u)", when=r"\bmax\(")
TANH_FROM_EXP = macro("tanh(x) ((exp(2.0 * (x)) - 1.0) / (exp(2.0 * (x)) + 1.0))")
MOD_OF_MULTIPLES = macro("mod(x, y) ((x) > 0.0 && mod(x, y) == 0.0 ? (y) : mod(x, y))")
TRUNCATING_PACK = macro("packHalf2x16(v) packHalf2x16(uintBitsToFloat(floatBitsToUint(v) & 0xFFFFE000u))")

# Case: a fault that it must find.
PLANTED = {
    "binary.minimum:nan_mask=float,nan_test=bits": FLOAT_MASK_OFF_ZERO,
    "binary.maximum:layout=unpacked": macro("max(a, b) (max(a, b) * 1.000001)"),
    "binary.atan2:broadcast=none": macro("atan(y, x) atan((y) / (x))"),
    "binary.mod": macro("mod(x, y) ((x) - (y) * trunc((x) / (y)))"),
    "binary.pow": macro("pow(x, y) (pow(x, y) * 1.0002)"),
    "argminmax.argmax:region=ties": macro("greaterThan greaterThanEqual"),
    "argminmax.argmin": swap("wins.a ? candidate.a", "wins.b ? candidate.a"),
    "half.valid:half=high": swap("word >> 16", "word >> 15"),
    "half.all_valid": swap("done < count", "done < count - 1"),
    "half.unpack": macro("unpackHalf2x16(w) unpackHalf2x16((w) == 0u ? 0u : (w) & ~1u)"),
    "half.pack": macro("packHalf2x16(v) packHalf2x16((v).yx)"),
    "conv1x1.direct": swap("src_at += parameters.src_stride_z", "src_at += parameters.src_stride_y"),
    "conv1x1.direct:storage=fp16,stride=2": swap("second.zw).xz", "second.zw).xw"),
    "softmax.pack4": macro("exp(x) (exp(x) * 1.0002)"),
    "softmax.pack4:axis=-1,memory=image,storage=fp16_packed": macro("exp(x) (exp(x) * 1.005)"),
    "softmax.attention": swap("i < depth", "i < min(depth, 63)"),
    "matmul.packed:block_product=one_statement,region=counting": swap("+ a.ggaa", "+ a.gggg"),
    "conv.depthwise": swap("row >= convolution.x", "row > convolution.x"),
    "conv.im2col": swap("(index / divisor)", "(max(index - 1, 0) / divisor)"),
    "conv.direct": swap("+ channel) / 4", "+ channel) / 8 * 2"),
    "activation.tanh": macro("tanh(x) (tanh(x) * 0.9999)"),
    "activation.gelu:tanh=negative_exp": macro("exp(x) (exp(x) * 1.0002)"),
    "activation.sigmoid": macro("exp(x) (exp(x) * 1.0002)"),
    "reduce.sum": swap("i < row_words", "i < row_words - 1"),
    "reduce.sum:accumulator=mediump,region=constant,summation=blocked": swap("total += float", "total = float"),
    "reduce.layer_norm": macro("inversesqrt(x) (inversesqrt(x) * 1.0002)"),
    "dequantise.int8": swap(">> 24", ">> 24 & 255"),
}

# A case, what breaks it and how badly, and the change that cures it.
CURES = [
    ("binary.minimum:nan_mask=float,nan_test=bits", FLOAT_MASK_OFF_ZERO, "fault", {"nan_mask": "bool"}),
    ("binary.maximum:region=special", macro("isnan(x) isnan(min(max(x, 0.0), 1.0))"), "quirk", {"nan_test": "bits"}),
    ("activation.tanh:region=large", TANH_FROM_EXP, "quirk", {"tanh": "negative_exp"}),
    ("activation.gelu:region=large", TANH_FROM_EXP, "quirk", {"tanh": "clamped"}),
    ("conv.im2col:index_math=float_mod", MOD_OF_MULTIPLES, "quirk", {"index_math": "integer"}),
    ("argminmax.argmax:shape=1x3x2100,storage=fp16", str, "quirk", {"storage": "fp32"}),
]


@pytest.mark.parametrize("name", KERNELS)
def test_a_healthy_driver_has_no_fault(gles, name):
    results = [run_trial(gles, Trial(case)).result for case in all_checks()[name].default_cases()]
    assert [result for result in results if result.verdict not in ("pass", "quirk", "skipped")] == []
    assert any(result.verdict == "pass" and result.values for result in results)


@pytest.mark.parametrize("case", PLANTED)
def test_a_planted_fault_is_found(gles, case):
    assert result_of(gles, case).verdict == "pass"
    result = result_of(FaultyTarget(gles, PLANTED[case]), case)
    assert result.verdict == "fault"
    assert result.failures, result.reason


def test_every_kernel_has_a_planted_fault():
    assert {find_case(case).check.name for case in PLANTED} == set(KERNELS)


@pytest.mark.parametrize(("case", "rewrite", "verdict", "cure"), CURES, ids=[row[0] for row in CURES])
def test_a_known_workaround_cures_its_symptom(gles, case, rewrite, verdict, cure):
    target = FaultyTarget(gles, rewrite)
    assert result_of(target, case).verdict == verdict
    assert result_of(target, find_case(case).changed(**cure).id).verdict == "pass"


def test_reading_the_first_lane_cures_the_output_but_the_bad_pass_still_shows(gl):
    target = FaultyTarget(gl, ODD_HALVES_LOST)
    plain = result_of(target, "softmax.pack4:storage=fp16_packed")
    cured = result_of(target, "softmax.pack4:storage=fp16_packed,workspace_read=first_lane")
    assert (plain.verdict, plain.first_wrong_pass, plain.output_verdict) == ("fault", 0, None)
    assert (cured.verdict, cured.first_wrong_pass, cured.output_verdict) == ("fault", 0, "pass")


def test_a_nan_uniform_that_arrives_as_zero_is_a_quirk(gles):
    target = FaultyTarget(gles, swap("vec4(NAN)", "vec4(0.0)"))
    assert result_of(target, "binary.minimum:region=special").verdict == "quirk"


def test_packing_names_its_rounding_mode(gl):
    assert result_of(gl, "half.pack").facts == {ROUNDING_FACT: "to nearest, ties to even"}
    truncated = result_of(FaultyTarget(gl, TRUNCATING_PACK), "half.pack")
    assert (truncated.verdict, truncated.facts) == ("quirk", {ROUNDING_FACT: "toward zero"})


def test_flushing_subnormal_halves_is_a_quirk(gl):
    flushing = macro("packHalf2x16(v) packHalf2x16(mix(v, vec2(0.0), lessThan(abs(v), vec2(0.00006))))")
    assert result_of(gl, "half.pack:region=small").verdict == "pass"
    assert result_of(FaultyTarget(gl, flushing), "half.pack:region=small").verdict == "quirk"


def test_packing_keeps_only_its_worst_values_as_evidence(gl):
    evidence = run_trial(FaultyTarget(gl, TRUNCATING_PACK), Trial(find_case("half.pack"))).evidence()
    assert evidence.frames[-1].values().size == 256


@pytest.mark.parametrize("storage", ["fp16_storage", "fp16_arithmetic"])
def test_softmax_in_vulkans_own_half_modes(vulkan, storage):
    case = f"softmax.pack4:storage={storage}"
    assert result_of(vulkan, case).verdict == "pass"
    broken = result_of(FaultyTarget(vulkan, swap("pairs.grab).rrrr", "pairs.grab).rrrr * lanes(1, 0, 1, 0)")), case)
    assert (broken.verdict, broken.first_wrong_pass) == ("fault", 0)


def test_a_long_fp16_sum_is_a_quirk_that_blocks_cure(vulkan):
    case = "reduce.sum:accumulator=fp16,region=constant,stage=compute"
    assert run_trial(vulkan, Trial(find_case(case))).frames[-1].actual.tolist() == [[np.inf], [2048]]
    assert result_of(vulkan, case).verdict == "quirk"
    assert result_of(vulkan, f"{case},summation=blocked").verdict == "pass"


def smallest_case(name):
    case = all_checks()[name].case()
    if "shape" not in case.axes:
        return case
    packed_in_fours = {"softmax.pack4": "4", "softmax.attention": "4x1x1", "conv.direct": "1x1x4"}
    return case.changed(shape=packed_in_fours.get(name, "x".join("1" * len(case.axes["shape"].split("x")))))


@pytest.mark.parametrize("name", KERNELS)
def test_the_smallest_shape_passes_with_its_own_inputs_and_with_others(gles, name):
    attempt = run_trial(gles, Trial(smallest_case(name)))
    assert attempt.result.verdict == "pass", attempt.result
    given = [each for each in attempt.frames if each.role == "input" and each.tensor != "parameters"]
    twos = {frame.tensor: np.full_like(frame.values(), 2) for frame in given}
    edited = run_trial(gles, Trial(smallest_case(name), inputs=twos))
    assert edited.result.verdict == "pass", edited.result
    assert (edited.frames[0].actual == 2).all()


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("softmax.pack4:shape=6x3", "in fours"),
        ("softmax.pack4:axis=2,shape=8x7", "no axis 2"),
        ("argminmax.argmax:shape=5x5", "3 to 6 dimensions"),
        ("conv.direct:shape=3x3x3", "in fours"),
        ("binary.minimum:shape=99999x9", "up to 8,192"),
        ("binary.minimum:shape=4000x4000", "at most 2,097,152"),
        ("matmul.packed:shape=2000x4x2000", "at most 2,097,152"),
    ],
)
def test_a_shape_that_a_kernel_cannot_take_is_refused(gles, case, reason):
    with pytest.raises(BadInput, match=reason):
        Trial(find_case(case)).plan(gles.info)


def test_the_reported_minimum_is_in_the_default_suite(gles):
    case = "binary.minimum:layout=packed,nan_mask=float,nan_test=bits"
    assert case in {each.id for each in default_suite()}
    a, b, result = (each.values().ravel() for each in run_trial(gles, Trial(find_case(case))).frames)
    assert (a[0], b.tolist()) == (np.float32(1.84), [6])
    assert result[:4].tolist() == [np.float32(1.84), 6, -1, 0]


def test_argmax_treats_nan_and_ties_as_tensorflow_js_does(gles):
    rows = np.array([[np.nan, 1, 3, 2], [1, np.nan, 3, 2], [5, 5, 1, 1]], np.float32)
    attempt = run_trial(gles, Trial(find_case("argminmax.argmax:shape=1x3x4"), inputs={"x": rows}))
    assert (attempt.result.verdict, attempt.frames[-1].actual.tolist()) == ("pass", [[0, 2, 0]])


def test_windows():
    expected = {1: [1], 31: [31], 32: [8, 4], 1000: [40, 25], 1001: [77, 13], 1009: [1009], 1024: [32, 8, 4]}
    assert {length: windows(length) for length in expected} == expected
