"""Each probe passes on a sound driver, notices a fault of its kind, and its cures work."""

import re

import pytest
from msgspec.structs import replace

from gpudiag.checks.catalog import default_suite, find_case
from gpudiag.checks.families import builtin, vulkan
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.faults import FaultyTarget, macro, result_of

# The built-ins and the checks that only Vulkan can run have tests of their own.
_ELSEWHERE = {check.name for module in (builtin, vulkan) for check in module.CHECKS}
CASES = [case for case in default_suite() if case.check.kind == "probe" and case.check.name not in _ELSEWHERE]


def sub(pattern, replacement):
    def rewrite(source):
        return re.sub(pattern, replacement, source)

    return rewrite


ISNAN_DROPPED = macro("isnan(x) isnan(min(max(x, 0.), 1.))")
BY_RECIPROCAL = macro("mod(x, y) (x - y * floor(x * (0.9999999 / y)))")
NAN_SPREADS = sub(r"vec4 apply\(vec4 x\) \{", r"\g<0> if (any(isnan(x))) x = x.xxxx;")
HALF_TEXELS = macro("texelFetch(t, at, lod) (round(texelFetch(t, at, lod) * 64.0) / 64.0)")
PACKING_FOLDED = sub(r"unpackHalf2x16\(packHalf2x16\((\w+)\)\)", r"\1")
COARSE_REDUCTION = macro("sin(x) sin(fract((x) * 0.15915494) * 6.2831853)")
COARSE_VARYING = sub(r"(?<!vec2 )\buv\b", "(floor(uv * 1024.0) / 1024.0)")
EAGER_AND = sub(r"(\S+) && (\w+\(\w+\))", r"all(bvec2(\1, \2))")
NO_BARRIER = sub(r"\bbarrier\(\);", "")
POW_FOLDED = macro("pow(x, y) (float(int(x * 1e5)) * x)", when="const float small")
SCALAR_TO_ONE_LANE = sub(r"total \+= x", "total.x += x")

# A case that passes, what a driver does to its source, and the verdict that it must then get.
PLANTED = [
    ("nan.test", ISNAN_DROPPED, "quirk"),
    ("infinity.arithmetic:made_by=bits", macro("max(x, y) max(abs(x), y)"), "fault"),
    ("nan.test", macro("isnan(x) isnan(sqrt(x))"), "fault"),
    ("nan.arrival:via=uniform", sub(r"vec4\(not_a_number\)", "vec4(0.0)"), "quirk"),
    ("nan.arrival:via=division", sub(r"vec4\(zero\)", "vec4(zero + 1e-30)"), "quirk"),
    ("nan.arrival_test:stage=compute", ISNAN_DROPPED, "quirk"),
    ("lanes.neighbours", NAN_SPREADS, "fault"),
    ("lanes.neighbours:function=arithmetic,stage=compute", NAN_SPREADS, "fault"),
    ("lanes.select", sub(r"bvec4\(c\)", "vec4(c)"), "fault"),
    ("lanes.index", sub(r"a\[(b\.\w)\]", r"a[\1 & 1]"), "fault"),
    ("lanes.swizzle", sub(r"v.xyw = v.ywx;", "v.x = v.y; v.y = v.w; v.w = v.x;"), "fault"),
    ("lanes.matrix", macro("transpose(m) (m)"), "fault"),
    ("lanes.chain", sub(r"v.r = v.g = v.b", "v.r = v.b"), "fault"),
    ("lanes.bytes", sub(r"ivec4\((a << .*?\))\) >>", r"(\1) >>"), "fault"),
    ("flow.loop", sub("continue", "break"), "fault"),
    ("flow.branch", sub("case 1:", "break; case 1:"), "fault"),
    ("flow.array", sub(r"cells\[a.x\] =", "cells[a.x & 7] ="), "fault"),
    ("flow.short_circuit", EAGER_AND, "fault"),
    ("flow.inout", sub(r"inout Sums", "Sums"), "fault"),
    ("flow.scalar_sum", SCALAR_TO_ONE_LANE, "fault"),
    ("flow.long_loop:turns=32x32", sub(r"< turns.y", "< min(turns.y, 16)"), "fault"),
    ("index.float", BY_RECIPROCAL, "quirk"),
    ("index.float:divisor=uniform", BY_RECIPROCAL, "quirk"),
    ("index.float:operation=floor", macro("floor(x) floor((x) * 0.9999999)"), "quirk"),
    ("index.float:operation=floor", macro("floor(x) round(x)"), "fault"),
    ("index.float:operation=ceil", macro("ceil(x) ceil((x) * 1.0000001)"), "quirk"),
    ("index.integer", sub(r"x.x / y.x", "int(float(x.x) / float(y.x))"), "fault"),
    ("domain.pow:power=product", sub(r"mix\(vec4\(1.0\), a,", "mix(vec4(1.0), abs(a),"), "quirk"),
    ("domain.log", macro("log(x) mix(log(x), vec4(0.0), lessThan(x, vec4(0.0)))"), "quirk"),
    ("domain.remainder:remainder=subtraction", sub(r"\(a / b\)", "ivec4(uvec4(a) / uvec4(b))"), "quirk"),
    ("domain.sin", COARSE_REDUCTION, "quirk"),
    ("algebra.cancel:rounded_sum=precise", sub("precise ", ""), "quirk"),
    ("algebra.contraction", sub(r"a \* b", "round(a * b * 2048.0) / 2048.0"), "fault"),
    ("algebra.precise", sub("precise ", ""), "fault"),
    ("algebra.precise", sub(r"a.zw \* b.zw \+ c.zw", "vec2(dvec2(a.zw) * dvec2(b.zw) + dvec2(c.zw))"), "fault"),
    ("algebra.literal_pow", POW_FOLDED, "fault"),
    ("algebra.literals", sub("41.3,", "41.31,"), "fault"),
    ("precision.product:precision=highp", sub("highp vec4", "mediump vec4"), "fault"),
    ("precision.half_round_trip", PACKING_FOLDED, "quirk"),
    ("precision.subnormal:type=packed_half", macro("unpackHalf2x16(p) unpackHalf2x16((p) & 0xFC00FC00u)"), "quirk"),
    ("storage.upload", HALF_TEXELS, "fault"),
    ("storage.upload:format=rgba8", HALF_TEXELS, "fault"),
    ("storage.upload:values=non_finite", macro("floatBitsToUint(x) floatBitsToUint(clamp(x, -1e9, 1e9))"), "quirk"),
    ("storage.render:format=r16f", macro("uintBitsToFloat(x) uintBitsToFloat((x) & 0xFFFF0000u)"), "fault"),
    ("storage.render:format=rgba8", macro("uintBitsToFloat(x) uintBitsToFloat(x).bgra"), "fault"),
    ("storage.integers", sub("CONVERT uvec4", "CONVERT(x) (x & 0xFFFFFF00u)"), "fault"),
    ("storage.memory:memory=image", macro("imageLoad(i, at) imageLoad(i, at).xyzz"), "fault"),
    ("storage.square", macro("texture(t, at) clamp(texture(t, at), -65504.0, 65504.0)"), "fault"),
    ("storage.uniforms", sub(r"uvec4\(i3, i1\)", "uvec4(i3, i1 & 0xFFFF)"), "fault"),
    ("storage.rgba8_encoding", sub("/ 255.0", "/ 256.0"), "quirk"),
    ("texture.position", COARSE_VARYING, "quirk"),
    ("texture.position:position=frag_coord", sub(r"\(gl_FragCoord.xy\)", "(min(gl_FragCoord.xy, 2048.0))"), "fault"),
    ("texture.lookup:lookup=fetch,size=limitx1", macro("texelFetch(t, at, l) texelFetch(t, (at) & 8191, l)"), "fault"),
    ("texture.varying", COARSE_VARYING, "quirk"),
    ("workgroup.barrier", NO_BARRIER, "fault"),
    ("workgroup.reduce", NO_BARRIER, "fault"),
    ("workgroup.atomics", macro("atomicAdd(cell, x) (cell += x)"), "fault"),
    ("workgroup.atomics:memory=buffer", macro("atomicMin(cell, x) atomicMax(cell, x)"), "fault"),
    ("workgroup.ids", sub(r"joined, gl_LocalInvocationIndex", "joined, gl_LocalInvocationIndex & 63u"), "fault"),
    ("repeat.chain", sub(r"\+ addend", "+ (addend & 0xFFFFFFu)"), "fault"),
]


@pytest.mark.parametrize(("case_id", "rewrite", "verdict"), PLANTED, ids=[row[0] for row in PLANTED])
def test_a_planted_fault_changes_the_verdict(request, case_id, rewrite, verdict):
    target = request.getfixturevalue("gles" if case_id.startswith("precision.product") else "gl")
    assert result_of(target, case_id).verdict == "pass"
    result = result_of(FaultyTarget(target, rewrite), case_id)
    assert (result.verdict, result.reason) == (verdict, "")


def test_every_probe_has_a_planted_fault():
    assert {find_case(row[0]).check.name for row in PLANTED} == {case.check.name for case in CASES}


@pytest.mark.parametrize("api", ["gl", "gles"])
def test_a_sound_driver_has_no_fault(request, api):
    target = request.getfixturevalue(api)
    results = [run_trial(target, Trial(case, seed=7)).result for case in CASES]
    assert [result for result in results if result.verdict not in ("pass", "quirk", "skipped")] == []
    assert sum(result.verdict == "skipped" for result in results) < 10


@pytest.mark.parametrize(
    ("case_id", "rewrite", "cure"),
    [
        ("nan.test", ISNAN_DROPPED, "nan_test=bits"),
        ("lanes.neighbours", NAN_SPREADS, "lanes_as=float"),
        ("index.float", BY_RECIPROCAL, "whole_division=integer"),
        ("index.float", BY_RECIPROCAL, "whole_division=offset"),
        ("flow.short_circuit", EAGER_AND, "logic=conditional"),
        ("flow.scalar_sum", SCALAR_TO_ONE_LANE, "scalar=widened"),
        ("domain.sin", COARSE_REDUCTION, "reduction=in_parts"),
        ("domain.log", macro("log(x) log(max(x, 1e-30))"), "log_guard=select"),
        ("domain.pow", macro("pow(x, y) exp2(y * log2(x))"), "power=product"),
        ("algebra.literal_pow", POW_FOLDED, "operand=uniform"),
        ("algebra.cancel", str, "rounded_sum=through_bits"),
        ("algebra.cancel", str, "rounded_sum=times_one"),
        ("precision.half_round_trip", PACKING_FOLDED, "between=xor"),
        ("texture.position", COARSE_VARYING, "position=frag_coord"),
    ],
)
def test_a_cure_passes_under_its_fault(gl, case_id, rewrite, cure):
    faulty = FaultyTarget(gl, rewrite)
    assert result_of(faulty, case_id).verdict in ("quirk", "fault")
    assert result_of(faulty, f"{case_id}:{cure}").verdict == "pass"


def test_a_fault_in_one_run_of_several_is_found(gl):
    jobs = []

    def stale_once(job, outcome):
        jobs.append(outcome)
        return replace(outcome, passes=jobs[0].passes) if len(jobs) == 4 else outcome

    result = result_of(FaultyTarget(gl, damage=stale_once), "repeat.chain")
    assert (result.verdict, result.runs, result.failed_runs) == ("fault", 5, 1)


@pytest.mark.parametrize(
    ("case_id", "rewrite", "fact"),
    [
        ("nan.arrival:via=division", str, "0 / 0 gives NaN and 1 / 0 gives infinity"),
        ("nan.arrival:via=division", sub(r"vec4\(zero\)", "vec4(zero + 1e-9)"), "0 / 0 gives 0 and 1 / 0 gives 1e+09"),
        ("algebra.contraction", sub(r"a \* b \+ c", "vec4(dvec4(a) * dvec4(b) + dvec4(c))"), "a * b + c is fused"),
        ("algebra.contraction", sub(r"return (a \* b \+ c);", r"precise vec4 r = \1; return r;"), "a * b + c is not"),
        ("domain.sin:up_to=16777216", macro("sin(x) sin(clamp(x, -1024.0, 1024.0))"), "within 2^-11 up to 1,024 "),
        ("precision.subnormal", sub("x = a, y = b", "x = a * step(1e-30, a), y = b"), "flushed to zero ("),
        ("precision.product", sub("mediump", "highp"), "fp32 (advertised: "),
        (
            "precision.product",
            sub(
                "return product", "return vec4(unpackHalf2x16(packHalf2x16(a.xy)), unpackHalf2x16(packHalf2x16(a.zw)))"
            ),
            "fp16: 10 fraction bits, values under 65,536",
        ),
        (
            "storage.render:format=rgba16f,values=between_halves",
            macro("uintBitsToFloat(x) uintBitsToFloat((x) & 0xFFFFE000u)"),
            "round towards zero",
        ),
        (
            "storage.render:format=rgba16f,values=between_halves",
            macro("uintBitsToFloat(x) uintBitsToFloat((x) + 0x1000u & 0xFFFFE000u)"),
            "round to nearest",
        ),
    ],
)
def test_the_profile_follows_what_the_driver_does(request, case_id, rewrite, fact):
    target = request.getfixturevalue("gles" if case_id == "precision.product" else "gl")
    (measured,) = result_of(FaultyTarget(target, rewrite), case_id).facts.values()
    assert measured.startswith(fact)
