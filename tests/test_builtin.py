"""The inputs of the `builtin` family, its tolerance of other sound drivers, and a sample of the mutation run."""

import random
import re
import subprocess

import numpy as np
import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.checks.families.builtin import BUILTINS
from gpudiag.numerics.formats import FP32
from gpudiag.running.attempt import Trial
from gpudiag.shader.dialects import gl_dialect
from gpudiag.shader.library import shipped_files
from gpudiag.shader.spirv.compile import find_glslang
from tests.dialects import info_for
from tests.faults import FaultyTarget, macro, result_of
from tests.mutation.catalog import all_mutants
from tests.mutation.mutant import Mutant, MutantJudge


def test_every_function_in_the_shaders_has_a_check():
    sources = [text for path, text in shipped_files().items() if path.startswith("snippets/builtin/")]
    assert {f"builtin.{name}" for name in re.findall(r" op_(\w+)\(", "".join(sources))} == set(BUILTINS)


def operands(name, region):
    return BUILTINS[f"builtin.{name}"].regions[region](1, FP32)


def test_every_binade_is_tried_in_every_lane_with_both_signs():
    (large,) = operands("floor", "large")
    assert large.size >= 65_536
    for lane in large.reshape(-1, 4).T:
        assert len(set(lane[lane != 0].view(np.uint32) >> 23)) == 2 * 254


def test_special_values_are_crossed_in_every_lane():
    a, b = (values.reshape(-1, 4) for values in operands("min", "special"))
    for meeting in (np.isnan(a) & (b == 1), (a == 1) & np.isnan(b), (a == np.inf) & (b == -np.inf)):
        assert meeting.any(axis=0).all()


def test_undefined_inputs_keep_to_their_own_region():
    assert (operands("log", "undefined")[0] <= 0).all()
    assert not any((operands("log", region)[0] <= 0).any() for region in ("ordinary", "large", "special"))


def test_the_worst_error_is_reported_with_its_input(gl):
    target = FaultyTarget(gl, macro("exp2(x) (exp2(x) * (1.0 + vec4(equal(x, vec4(3.0))) / 1024.0))"))
    result = result_of(target, "builtin.exp2:region=ordinary")
    assert (result.verdict, result.max_ulp, result.worst_input) == ("fault", 8192, "0x40400000")


# How real GPUs and their compilers compute some built-ins.
OTHER_WAYS = [
    ("tanh", "tanh(x) ((exp(2.0 * x) - 1.0) * flushed(1.0 / (exp(2.0 * x) + 1.0)))"),
    ("tanh", "tanh(x) (1.0 - 2.0 / (exp(2.0 * x) + 1.0))"),
    ("cosh", "cosh(x) ((flushed(exp(x)) + 1.0 / flushed(exp(x))) * 0.5)"),
    ("sin", "sin(x) sin(fract(x * 0.15915494) * 6.2831853)"),
    ("fract", "fract(x) min(x - floor(x), 0.99999994)"),
    ("mod", "mod(x, y) (y * fract(x * (1.0 / y)))"),
    ("mix", "mix(x, y, t) (x + t * (y - x))"),
    ("min", "min(x, y) mix(x, y, lessThan(y, x))"),
    ("round", "round(x) (trunc(x) + trunc(2.0 * (x - trunc(x))))"),
    ("sqrt", "sqrt(x) (1.0 / inversesqrt(flushed(x)))"),
    ("normalize", "normalize(x) (x / length(x))"),
    ("packUnorm2x16", "packUnorm2x16(v) packUnorm2x16(floor(clamp(v, 0.0, 1.0) * 65535.0) / 65535.0)"),
]
FLUSHED = macro("flushed(x) mix(x, vec4(0.0), lessThan(abs(x), vec4(1.17549435e-38)))")


@pytest.mark.parametrize(("name", "definition"), OTHER_WAYS, ids=[name for name, _ in OTHER_WAYS])
def test_another_permitted_way_is_no_fault(gl, name, definition):
    target = FaultyTarget(gl, lambda source: FLUSHED(macro(definition)(source)))
    for region in BUILTINS[f"builtin.{name}"].regions:
        result = result_of(target, f"builtin.{name}:region={region}")
        assert result.verdict in ("pass", "quirk"), result


SAMPLE = random.Random(0).sample([each for each in all_mutants(1) if each.likely[0].startswith("builtin.")], 16)


@pytest.mark.parametrize("mutant", SAMPLE, ids=lambda mutant: mutant.name)
def test_a_sample_of_planted_faults_is_found(gl, gles, mutant):
    assert MutantJudge({"gl": gl, "gles": gles}).first_to_notice(mutant)


def test_a_fault_that_does_not_compile_is_not_counted_as_found(gl):
    with pytest.raises(AssertionError, match="cannot run"):
        MutantJudge({"gl": gl}).first_to_notice(Mutant("nonsense", "gl", ("builtin.exp",), macro("exp(x) nonsense")))


def test_a_mediump_integer_is_widened_before_it_loses_its_sign(tmp_path):
    """A conversion has its operand's precision, so on a 16-bit GPU uint(-1) would come back as 65,535."""
    trial = Trial(find_case("builtin.int_negate:precision=mediump"))
    (tmp_path / "a.frag").write_text(trial.prepare(info_for(gl_dialect(True, 300, ()))).shaders[0].module.text)
    tree = subprocess.run([find_glslang(), "-i", "a.frag"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert set(re.findall(r"Convert int to uint \( temp (\w+)", tree)) == {"highp"}
