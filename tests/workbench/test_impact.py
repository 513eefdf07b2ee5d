import threading

from gpudiag.checks.catalog import find_case
from gpudiag.running.attempt import Trial
from gpudiag.shader.library import SHIPPED
from gpudiag.workbench.impact import measure, users

BITS, COMPARE = "snippets/nan_test/bits.glsl", "snippets/nan_test/compare.glsl"
CASES = [find_case(each) for each in ("nan.test:nan_test=bits", "nan.test:nan_test=compare", "binary.mod")]


def effects(target, path, text):
    pairs, edited = (
        list(users(path, CASES, SHIPPED, target.info)),
        Trial(CASES[0], library=SHIPPED.edited({path: text})),
    )
    changes = measure(target, pairs, edited, SHIPPED, lambda done, total: None, threading.Event())
    return [(change.case.axes["nan_test"], change.effect) for change in changes]


def test_only_cases_that_include_the_file_are_rerun(gl):
    assert effects(gl, COMPARE, SHIPPED.files()[BITS]) == [("compare", "fixed")]
    assert effects(gl, BITS, SHIPPED.files()[COMPARE]) == [("bits", "broken")]


def test_a_new_variant_is_tried_in_place_of_each_old_one(gl):
    assert effects(gl, "snippets/nan_test/mine.glsl", SHIPPED.files()[BITS]) == [
        ("mine", "fixed"),
        ("mine", "still right"),
    ]
