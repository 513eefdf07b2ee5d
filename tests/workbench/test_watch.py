import numpy as np
import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.running.attempt import Trial
from gpudiag.shader.library import SHIPPED
from gpudiag.workbench.shown import run_live
from gpudiag.workbench.watch import Watch
from tests.faults import FaultyTarget

MINIMUM = "binary.minimum:layout=packed,nan_mask=float,nan_test=bits"
MASK, PROBE = "snippets/nan_mask/float.glsl", "probes/nan_test.glsl"


def watching(target, case, path, expression, library=SHIPPED, **options):
    """The last place in the file that has the expression."""
    watch = Watch(path, *library.files()[path].rpartition(expression), **options)
    return run_live(target, Trial(find_case(case), library=library), watch)


def with_line(line):
    return SHIPPED.edited({PROBE: SHIPPED.files()[PROBE].replace("    return", f"    {line}\n    return")})


@pytest.mark.parametrize(
    ("api", "stage"),
    [("gl", "fragment"), ("gles", "fragment"), ("gl", "compute"), ("gles", "compute"), ("vulkan", "compute")],
)
def test_a_watch_returns_each_lanes_exact_bits(request, api, stage):
    library = with_line("uvec4 bits = floatBitsToUint(a);")
    seen = watching(request.getfixturevalue(api), f"nan.test:stage={stage}", PROBE, "floatBitsToUint(a)", library)
    assert (seen.watched.type, seen.watched.changed) == ("uvec4", 0)
    assert seen.watched.frame.values().tobytes() == seen.frames[0].values().tobytes()


@pytest.mark.parametrize(
    ("expression", "kind", "lanes"),
    [("0.25", "float", [0.25]), ("ivec2(-3, 4)", "ivec2", [-3, 4]), ("bvec3(1, 0, 1)", "bvec3", [1, 0, 1])],
)
def test_scalars_and_vectors_of_each_type(gles, expression, kind, lanes):
    watched = watching(gles, "nan.test", PROBE, expression, with_line(f"{kind} unused = {expression};")).watched
    assert watched.type == kind
    assert (watched.frame.values() == lanes).all()


def test_a_loop_shows_the_chosen_evaluation_and_lanes_that_never_get_there(gl):
    library = with_line("int sum = 0; for (int i = 0; i < (a.x > 1.0 ? 3 : 1); i++) sum += 10 * i;")
    seen = watching(gl, "nan.test", PROBE, "10 * i", library, evaluation=3)
    frame, reached = seen.watched.frame, seen.frames[0].actual[:, 0] > 1
    assert seen.watched.evaluations == 3
    assert (frame.values().view("u4").ravel() == np.where(reached, 20, frame.layout.poison)).all()


def test_a_watch_in_a_kernel_of_several_passes_leaves_the_others_alone(vulkan):
    case = find_case("softmax.pack4:storage=fp16_packed")
    path = Trial(case).prepare(vulkan.info).shaders[1].paths[0]
    seen = watching(vulkan, case.id, path, "gl_GlobalInvocationID", step=1)
    assert (seen.watched.frame.step, seen.watched.changed) == (1, 0)
    assert seen.watched.frame.values().any()


def test_a_watch_shows_a_mask_that_is_a_hair_above_zero(gl):
    faulty = FaultyTarget(gl, lambda source: source.replace("vec4(is_nan(b))", "(vec4(is_nan(b)) + 1e-30)"))
    seen = watching(faulty, MINIMUM, MASK, "vec4(is_nan(b))")
    assert (seen.watched.frame.values() == np.float32(1e-30)).all()
    assert (seen.result.verdict, seen.watched.changed) == ("fault", 0)


def test_a_watch_that_hides_the_failure_says_so(gl):
    faulty = FaultyTarget(gl, lambda source: source.replace("vec4(is_nan(b))", "(vec4(is_nan(b)) + 1e-30)"))
    seen = watching(faulty, MINIMUM, MASK, "is_nan(b)")
    assert seen.watched.hides_failure
    assert seen.watched.changed == seen.result.failures > 0


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("return min", "one whole scalar or vector"),
        ("Radeon", "does not compile"),
        ("vec4(second)", "does not compile"),
    ],
)
def test_what_cannot_be_watched_gets_a_reason_and_keeps_the_result(gl, expression, words):
    seen = watching(gl, MINIMUM, MASK, expression)
    assert words in seen.watch_problem
    assert seen.result.verdict == "pass"
