"""`python -m tests.sweep_agreement [TARGET]`: the GPU's judge against the CPU's on 2^26 inputs. Too slow for CI."""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np

from gpudiag.running.attempt import Trial
from gpudiag.sweep.functions import NAMES, Function
from gpudiag.sweep.on_cpu import BLOCK, stream
from gpudiag.sweep.on_gpu import GpuJudge
from gpudiag.sweep.tally import Tally
from gpudiag.targets.discovery import open_target

FROM_AN_EIGHTH_TO_32 = range(0x3E000000, 0x42000000)


def both_tallies(target, name, blocks):
    """On the GPU and on the CPU, of ranges that start and end on a multiple of BLOCK."""
    function = Function(name)
    trial = Trial(function.case)
    judge, on_gpu, on_cpu = GpuJudge(target, function, trial), Tally(), Tally()
    assert judge.is_awake()
    for inputs in blocks:
        list(judge.sweep(on_gpu, inputs))
        for start in inputs[::BLOCK]:
            stream(target, function, trial, np.arange(start, start + BLOCK, dtype=np.uint32), on_cpu)
    return on_gpu, on_cpu


def agrees(target_id, name):
    with closing(open_target(target_id)) as target:
        on_gpu, on_cpu = both_tallies(target, name, [FROM_AN_EIGHTH_TO_32])
    same = np.allclose(on_gpu.errors, on_cpu.errors, rtol=1e-4, atol=1e-4)
    print(
        name,
        "agrees" if same else "DIFFERS",
        *(f"{each.errors.max():.6g} ULP {each.counts}" for each in (on_gpu, on_cpu)),
    )
    return same


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        sys.exit(not all(list(pool.map(partial(agrees, (*sys.argv[1:], "gl")[0]), NAMES))))
