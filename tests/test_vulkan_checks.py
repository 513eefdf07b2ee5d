"""Each Vulkan-only check passes on lavapipe, and fails once the bug that it is about is planted."""

import pytest
from msgspec.structs import replace

from gpudiag.shader.dialects import OPTIONAL_FEATURES, vulkan_dialect
from tests.faults import FaultyTarget, macro, result_of


def swap(old, new):
    return lambda source: source.replace(old, new)


HALF_WIDE_SHUFFLE = macro("subgroupShuffleXor(v, m) subgroupShuffleXor(v, (m) & (gl_SubgroupSize / 2u - 1u))")

# Case, the planted bug, the verdict, and the choice that gets round it.
PLANTED = [
    ("fp16.exp:region=ordinary", macro("exp(x) (exp(x) * float16_t(1.02))"), "fault", ""),
    ("fp16.add:region=large", swap("a + b", "a + b * 0.99hf"), "fault", ""),
    ("fp16.tanh:region=large", macro("tanh(x) (sinh(x) / cosh(x))"), "quirk", ""),
    ("fp16.lane_index:", swap("halves[index]", "halves[index & 2u]"), "fault", "half_lane=comparisons"),
    ("fp16.splat:", swap("lanes(max(", "lanes(1, 0, 1, 0) * lanes(max("), "fault", "workspace_read=first_lane"),
    ("int8.unpack:", swap("unpack8(pair)", "unpack8(uint16_t(pair))"), "fault", "byte_unpack=widened"),
    ("int8.arithmetic:operation=widen", swap("ivec4(a)", "ivec4(u8vec4(a))"), "fault", ""),
    ("int8.arithmetic:operation=nibbles", swap("b >> 4", "i8vec4(u8vec4(b) >> 4)"), "fault", ""),
    ("specialization.extent:", swap(": specialized_width", ": 0"), "fault", "extent=pushed"),
    ("specialization.workgroup:size=7", swap("local_size_x_id = 0", "local_size_x = 1"), "fault", ""),
    ("subgroup.size:", macro("gl_SubgroupSize (2u * gl_SubgroupSize)"), "fault", ""),
    ("subgroup.shuffle:", HALF_WIDE_SHUFFLE, "fault", ""),
    ("subgroup.reduce:group_reduce=butterfly", HALF_WIDE_SHUFFLE, "quirk", "group_reduce=shared_memory"),
    ("subgroup.reduce:operation=max", swap("subgroupMax", "subgroupMin"), "fault", "group_reduce=shared_memory"),
    ("float_controls.rounding:operation=narrow,type=fp16", swap("f16vec4(a)", "f16vec4(a * 0.9998)"), "fault", ""),
    ("float_controls.specials:operation=isnan", macro("isnan(x) bvec4(false)"), "fault", ""),
]


@pytest.mark.parametrize(("case", "bug", "verdict", "cure"), PLANTED, ids=[row[0] for row in PLANTED])
def test_a_planted_bug_is_found(vulkan, case, bug, verdict, cure):
    broken = FaultyTarget(vulkan, bug)
    assert result_of(vulkan, case).verdict == "pass"
    assert result_of(broken, case).verdict == verdict
    if cure:
        cured = result_of(broken, f"{case},{cure}")
        assert (cured.output_verdict or cured.verdict) == "pass"


def test_a_kernel_that_assumes_wide_subgroups_is_a_quirk_on_narrow_ones(vulkan):
    narrow = vulkan.info.limits["subgroup_size"] ** 2 < 128
    assert result_of(vulkan, "subgroup.reduce:group_reduce=two_level").verdict == ("quirk" if narrow else "pass")


class ClaimsEveryMode:
    """Offers all float controls and honours none."""

    slots = 1

    def __init__(self, target):
        self.info, self._target = replace(target.info, dialect=vulkan_dialect(OPTIONAL_FEATURES)), target

    def run(self, job, timeout, slot=0):
        return self._target.run(replace(job, passes=(replace(job.passes[0], float_controls=()),)), timeout, slot)


@pytest.mark.parametrize("operation", ["add", "multiply"])
def test_a_driver_that_ignores_a_mode_can_satisfy_only_one_of_two_opposites(vulkan, operation):
    for check, modes in (
        ("subnormals", ("denorm_preserve", "denorm_flush")),
        ("rounding", ("round_to_even", "round_to_zero")),
    ):
        cases = [f"float_controls.{check}:mode={mode},operation={operation}" for mode in modes]
        assert sorted(result_of(ClaimsEveryMode(vulkan), case).verdict for case in cases) == ["fault", "pass"]


@pytest.mark.parametrize(
    "case",
    ["fp16.add", "fp16.splat", "int8.unpack", "specialization.extent", "subgroup.size", "float_controls.rounding"],
)
def test_a_missing_feature_is_skipped(gl, case):
    result = result_of(gl, case)
    assert result.verdict == "skipped"
    assert "Vulkan" in result.reason
