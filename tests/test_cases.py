"""Case ids, and picking cases by them."""

import itertools

import pytest

from gpudiag.checks.catalog import default_suite, find_case, select
from gpudiag.checks.check import pairwise, workload
from gpudiag.errors import BadInput
from gpudiag.shader.library import SHIPPED

MINIMUM = "binary.minimum:layout=packed,nan_mask=float,nan_test=bits"


def test_every_id_is_unique_and_builds_its_own_case():
    assert len({case.id for case in default_suite()}) == len(default_suite())
    assert [case.id for case in default_suite() if find_case(case.id) != case] == []


def test_an_id_is_in_alphabetical_order_and_leaves_out_quiet_defaults():
    assert find_case("binary.minimum:nan_test=bits, region=ordinary ,nan_mask=float,layout=packed").id == MINIMUM
    assert find_case(MINIMUM).changed(region="special").id == f"{MINIMUM},region=special"


def test_a_family_or_check_name_is_not_a_mere_prefix():
    assert {case.check.name for case in select(["builtin.exp"])} == {"builtin.exp"}
    assert {case.check.name.split(".")[0] for case in select(["conv"])} == {"conv"}
    assert {case.check.name for case in select(["builtin.exp*"])} == {"builtin.exp", "builtin.exp2"}


def test_patterns_that_overlap_pick_a_case_once():
    assert select(["binary", "binary.min*", MINIMUM]) == select(["binary"])


def test_a_full_id_builds_a_case_outside_the_default_suite():
    (case,) = select(["binary.minimum:shape=3x17"])
    assert case.axes["shape"] == "3x17" and case not in default_suite()


def test_a_users_own_variant_can_be_named():
    library = SHIPPED.edited({"snippets/nan_test/mine.glsl": ""})
    assert find_case("nan.test:nan_test=mine", library).axes["nan_test"] == "mine"


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("nothing*", "No case matches"),
        ("binary.least:layout=packed", "no check named 'binary.least'"),
        ("binary.minimum:colour=red", "no axis 'colour'"),
        ("nan.test:nan_test=mine", "It can be: .*bits"),
        ("binary.minimum:shape=0x3", "shape cannot be '0x3'"),
        ("binary.minimum:shape=999999x999999", "at most 16,777,216"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(pattern, problem):
    with pytest.raises(BadInput, match=problem):
        select([pattern])


def test_pairwise_lets_any_two_values_meet_in_few_cases():
    axes = {name: workload("x", "y", "z") for name in "abcd"}
    rows = pairwise(axes, [{"a": "z", "d": "y"}])
    assert rows[0] == {"a": "z", "b": "x", "c": "x", "d": "y"} and len(rows) < 16
    for first, second in itertools.combinations(axes, 2):
        assert len({(row[first], row[second]) for row in rows}) == 9
