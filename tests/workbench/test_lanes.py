import csv
import itertools

import numpy as np
import pytest

from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Pack4, Packed2x2, Strided
from gpudiag.workbench import colours, export
from gpudiag.workbench.details import ERROR_BINS, error_counts, short_text, texel_rows
from gpudiag.workbench.lanes import Lanes
from gpudiag.workbench.picture import as_lanes, as_tensor, shade
from gpudiag.workbench.values import parse_value
from tests.workbench.frames import NAN_BITS, damaged, judged_frames

LAYOUTS = [
    Dense((7,)),
    Dense((3, 5), "f16", 8),
    Dense((2, 9), "i8", 16),
    Packed2x2((5,)),
    Packed2x2((2, 3, 5)),
    Pack4((8,)),
    Pack4((8, 3, 3), "f16"),
    Pack4((8, 2, 3), image=True),
    Strided((2, 3, 5), padding=(1, 2, 1, 1)),
]
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture
def lanes():
    return Lanes(damaged(), 1)


@pytest.mark.parametrize("layout", LAYOUTS, ids=repr)
@pytest.mark.parametrize("mode", ["actual", "expected", "ulps", "verdict", "difference"])
def test_each_cell_holds_the_element_that_the_layout_puts_there(layout, mode):
    values = np.arange(np.prod(layout.shape)).reshape(layout.shape)
    frames = judged_frames(layout, values, values + values % 2)
    lanes = Lanes(frames, 1)
    shading = shade(lanes, mode, Lanes(frames, 0))
    for picture in (as_lanes(shading), as_tensor(shading, tuple(size - 1 for size in layout.shape[:-2]))):
        for index, plane in enumerate(picture.planes):
            for (row, column), element in np.ndenumerate(plane.owners):
                position = picture.position(index, row, column)
                assert (picture.cell(position), lanes.element(position)) == ((index, row, column), element)
                assert plane.levels[0][row, column] == (shading.codes[element] if element >= 0 else colours.PADDING)
                assert element < 0 or lanes.stored[position] == element + element % 2


def test_special_values_have_their_own_colours_and_a_legend(lanes):
    shading = shade(lanes, "actual")
    named = {
        lanes.coordinate(at): shading.legend()[code]
        for at, code in enumerate(shading.codes)
        if code >= colours.RAMP_STEPS
    }
    assert named == {
        (0, 0, 1): "NaN",
        (0, 1, 1): "+Inf",
        (0, 2, 1): "-Inf",
        (1, 0, 1): "subnormal",
        (1, 2, 2): "never written",
    }
    assert "padding" in shading.legend().values()


def test_an_edited_shader_is_never_shown_as_a_fault():
    assert set(shade(Lanes(damaged(), 1, authority="author"), "verdict").legend().values()).isdisjoint(
        {"fault", "quirk"}
    )


def test_one_nan_in_a_large_plane_shows_at_every_zoom():
    expected = np.ones((701, 333), np.float32)
    actual = expected.copy()
    actual[-1, 77] = np.nan
    plane = as_tensor(shade(Lanes(judged_frames(Dense(expected.shape), expected, actual), 1), "actual"), ()).planes[0]
    assert [np.count_nonzero(level == colours.NAN) for level in plane.levels] == [1] * 5


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_that_show_together_stay_apart(vision):
    def lab(code):
        seen = np.clip(np.dot(VISIONS[vision], (colours.RGB[code] / 255) ** 2.2), 0, 1)
        x, y, z = np.maximum(
            np.dot([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]], seen), 0.003
        ) ** (1 / 3)
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    specials = [colours.NAN, colours.PLUS_INF, colours.MINUS_INF, colours.SUBNORMAL, colours.UNWRITTEN]
    pairs = [*itertools.combinations(specials, 2), *itertools.product(specials, range(colours.RAMP_STEPS))]
    pairs += itertools.combinations([colours.PASSED, colours.QUIRK, colours.FAILED, colours.UNWRITTEN], 2)
    distance, pair = min((np.linalg.norm(lab(a) - lab(b)), (a, b)) for a, b in pairs)
    assert distance > 20, pair


def test_a_texel_is_told_in_full(lanes):
    rows = texel_rows(lanes, lanes.find("1, 1, 0"))
    assert rows[2] == {
        "Lane": "B",
        "Coordinate": "[1, 1, 0]",
        "Input a": "13",
        "Value": "13.000003",
        "Expected": "13",
        "Verdict": "fault",
        "ULPs": "3",
        "Accepted": "13",
        "Hex": "0x41500003",
        "Bits": "0 10000010 10100000000000000000011",
    }
    corner = texel_rows(lanes, lanes.find("[1 2 2]"))
    assert (corner[0]["Value"], corner[1]["Coordinate"]) == ("never written", "padding")


def test_a_right_answer_with_the_poisons_bits_is_not_called_unwritten():
    layout = Dense((4,), "u8")
    frames = judged_frames(layout, [layout.poison, 0, 0, 0], [layout.poison] * 4)
    assert [row["Value"] for row in texel_rows(Lanes(frames, 1), 0)][:2] == ["165", "never written"]
    assert texel_rows(Lanes(frames, 0), 0)[0]["Value"] == "165"


def test_fp16_pairs_make_eight_lanes():
    values = np.arange(8) + 1.5
    rows = texel_rows(Lanes(judged_frames(Dense((8,), "f16", 8), values, values), 1), 0)
    assert [row["Lane"] for row in rows] == ["R.lo", "R.hi", "G.lo", "G.hi", "B.lo", "B.hi", "A.lo", "A.hi"]
    assert rows[0]["Bits"] == "0 01111 1000000000"


def test_failures_are_counted_by_lane_and_by_size(lanes):
    assert lanes.failures_per_lane == [1, 3, 1, 1]
    assert {name: n for name, n in zip(ERROR_BINS, error_counts(lanes), strict=True) if n} == {
        "0": 12,
        "≤4": 1,
        ">1k": 2,
        "NaN": 3,
    }


def test_stepping_through_failures_wraps_round(lanes):
    assert [lanes.next_failure(at, 1) for at in (0, 1, 17)] == [1, 4, 1]
    assert [lanes.next_failure(at, -1) for at in (1, 5)] == [17, 4]


@pytest.mark.parametrize("text", ["", "1, 2", "2, 0, 0", "-1, 0, 0", "a, b, c", "texel 9, 0", "0.5, 0, 0"])
def test_a_coordinate_outside_the_tensor_gets_the_range(lanes, text):
    with pytest.raises(BadInput, match=r"\[1, 2, 2\]"):
        lanes.find(text)


def test_exports_keep_every_bit(lanes, tmp_path):
    export.write_npy(lanes, tmp_path / "out.npy")
    export.write_csv(lanes, tmp_path / "out.csv")
    assert np.load(tmp_path / "out.npy").view("u4")[0, 0, 1] == NAN_BITS
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert [int(row["bits"], 16) for row in rows] == lanes.values.view("u4").tolist()
    assert [rows[4][key] for key in ("axis1", "lane", "value", "expected", "verdict")] == [
        "1",
        "A",
        "Inf",
        "5",
        "fault",
    ]


@pytest.mark.parametrize(
    ("value", "room", "text"),
    [(1.23456, 5, "1.235"), (1e-30, 5, "1e-30"), (1e-30, 4, ""), (123456.0, 6, "123456"), (-0.0, 3, "-0")],
)
def test_a_number_in_a_cell_is_rounded_and_never_cut(value, room, text):
    assert short_text(value, room) == text


@pytest.mark.parametrize(
    ("text", "dtype", "bits"),
    [
        ("1.5", "f4", 0x3FC00000),
        (" NaN ", "f4", 0x7FC00000),
        ("-inf", "f2", 0xFC00),
        ("-0", "f4", 1 << 31),
        ("0X7f800001", "f4", 0x7F800001),
        ("-1", "i1", 0xFF),
    ],
)
def test_typed_values(text, dtype, bits):
    assert parse_value(text, np.dtype(dtype)).view(f"u{dtype[1]}")[0] == bits


@pytest.mark.parametrize(
    ("text", "dtype"), [("", "f4"), ("1,5", "f4"), ("70000", "f2"), ("0x12345", "f2"), ("nan", "i4"), ("256", "u1")]
)
def test_a_value_that_does_not_fit_is_refused(text, dtype):
    with pytest.raises(BadInput, match="is not a value"):
        parse_value(text, np.dtype(dtype))
