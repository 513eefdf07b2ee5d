"""Our pack4 layout and softmax against ncnn's own."""

import math

import numpy as np
import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.layouts import Pack4
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial

AXES = [(shape, axis) for shape, rank in (("20", 1), ("8x7", 2), ("12x3x5", 3)) for axis in range(-rank, rank)]


@pytest.mark.parametrize("element", ["f32", "f16"])
@pytest.mark.parametrize("shape", [(20,), (8, 7), (12, 3, 5), (8, 2, 2), (4, 1, 1)], ids=str)
def test_pack4_has_the_same_lanes_and_channel_step(ncnn, shape, element):
    values = np.arange(math.prod(shape), dtype=np.float32).reshape(shape)
    options = ncnn.Option()
    plain = ncnn.Mat(values).clone()
    if element == "f16":
        single, plain = plain, ncnn.Mat()
        ncnn.cast_float32_to_float16(single, plain, options)
    packed = ncnn.Mat()
    ncnn.convert_packing(plain, packed, 4, options)
    layout = Pack4(shape, element)
    assert (packed.w, packed.h, packed.c, packed.cstep) == (*layout.extent, layout.cstep)
    # numpy() refuses a packed blob, so its memory is described again as one flat row.
    packed.dims, packed.w, packed.h, packed.c = 1, packed.total() * 4, 1, 1
    packed.elemsize, packed.elempack = layout.dtype.itemsize, 1
    assert np.array_equal(layout.unpack(packed.numpy().tobytes()), values)


@pytest.mark.parametrize("storage", ["fp32", "fp16_storage", "fp16_arithmetic"])
@pytest.mark.parametrize(("shape", "axis"), AXES)
def test_ncnns_vulkan_softmax_and_ours_meet_the_same_reference(ncnn, vulkan, shape, axis, storage):
    attempt = run_trial(vulkan, Trial(find_case(f"softmax.pack4:axis={axis},shape={shape},storage={storage}")))
    assert attempt.result.verdict == "pass"
    assert ncnn.get_gpu_count(), "ncnn found no Vulkan device, and would run on the CPU."
    with ncnn.Net() as net:
        net.opt.use_vulkan_compute = True
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = storage != "fp32"
        net.opt.use_fp16_arithmetic = storage == "fp16_arithmetic"
        net.set_vulkan_device(0)
        net.load_param_mem(f"7767517\n2 2\nInput input 0 1 x\nSoftmax softmax 1 1 x y 0={axis} 1=1\n")
        net.load_model(ncnn.DataReader())
        logits = attempt.frames[0].actual.astype(np.float32)
        with net.create_extractor() as extractor:
            extractor.input("x", ncnn.Mat(logits).clone())
            status, blob = extractor.extract("y")
            theirs = np.array(blob, np.float64)
    assert status == 0
    assert not attempt.frames[-1].bounds.grade(theirs).any()
