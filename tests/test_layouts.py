import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpudiag.layouts import Dense, Pack4, Packed2x2, Strided
from gpudiag.layouts.tfjs import unpacked

_shapes = st.lists(st.integers(1, 5), min_size=1, max_size=6).map(tuple)
_elements = st.sampled_from(["f32", "f16"])
_blobs = st.lists(st.integers(1, 5), min_size=1, max_size=3).map(lambda sizes: (4 * sizes[0], *sizes[1:]))
_layouts = st.one_of(
    st.builds(Packed2x2, _shapes, _elements, st.sampled_from([4, 2048])),
    st.builds(unpacked, _shapes, _elements, st.sampled_from([4, 2048])),
    st.builds(Pack4, _blobs, _elements, st.booleans()),
    st.builds(Strided, _shapes, _elements, st.tuples(*[st.integers(0, 3)] * 4)),
    st.builds(Dense, _shapes, _elements, st.sampled_from([1, 2, 4])),
)


def counting(shape):
    return np.arange(1, math.prod(shape) + 1).reshape(shape)


def lanes(layout):
    return layout.scatter(counting(layout.shape), 0).tolist()


@given(_layouts)
def test_each_element_has_a_lane_of_its_own(layout):
    values = counting(layout.shape) % 2048
    owners = layout.owners()
    assert sorted(owners[owners >= 0]) == list(range(values.size))
    assert np.array_equal(layout.unpack(layout.pack(values)), values)


def test_a_packed_texel_is_a_2x2_block():
    assert lanes(Packed2x2((3, 5))) == [
        [[1, 2, 6, 7], [3, 4, 8, 9], [5, 0, 10, 0]],
        [[11, 12, 0, 0], [13, 14, 0, 0], [15, 0, 0, 0]],
    ]


def test_packed_vectors_use_two_lanes_and_batches_share_no_texel():
    assert lanes(Packed2x2((3,))) == [[[1, 2, 0, 0], [3, 0, 0, 0]]]
    assert lanes(Packed2x2((2, 1, 2))) == [[[1, 2, 0, 0]], [[3, 4, 0, 0]]]


def test_a_texture_past_the_limit_becomes_near_square():
    assert Packed2x2((5001,)).grid[:2] == (50, 51)


def test_pack4_joins_four_channels():
    assert lanes(Pack4((8, 1, 2))) == [[[1, 3, 5, 7], [2, 4, 6, 8]], [[9, 11, 13, 15], [10, 12, 14, 16]]]


@pytest.mark.parametrize(("element", "image", "cstep"), [("f32", False, 15), ("f16", False, 16), ("f16", True, 15)])
def test_a_buffers_channels_start_on_16_bytes(element, image, cstep):
    assert Pack4((8, 3, 5), element, image).cstep == cstep


def test_strides_are_bytes_and_include_the_padding():
    layout = Strided((2, 3, 5), "f16", padding=(1, 3, 2, 8), lanes=8)
    assert (layout.strides, layout.offset) == ((2, 32, 192), 48)
    assert layout.position(1, 2, 4) * 2 == 48 + 192 + 2 * 32 + 4 * 2


def test_padding_holds_junk_unless_a_kernel_needs_zeros():
    layout = Packed2x2((1,))
    assert np.frombuffer(layout.pack([1]), "f4")[1:].all()
    assert not np.frombuffer(layout.pack([1], zero_padding=True), "f4")[1:].any()
