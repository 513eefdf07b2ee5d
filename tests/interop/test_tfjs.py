"""Our layouts, references and shaders against TensorFlow.js itself, in Chromium."""

import html
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.layouts import Packed2x2
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.browser import page_after_load

SHAPES = [
    (1,),
    (7,),
    (3, 5),
    (4, 6),
    (3, 5, 7),
    (1, 5, 3),
    (2, 3, 9, 6),
    (2, 1, 3, 3, 5),
    (2, 1, 2, 3, 3, 3),
    (1500, 3, 3),
]
SHAPES += [(5001,), (3, 4099)]

# Case: the operation, its operands and its options.
KERNELS = {
    **{
        f"argminmax.{name.lower()}:region={region},shape={shape}": (name, ["x"], [-1])
        for name in ("argMax", "argMin")
        for region in ("ordinary", "ties", "special")
        for shape in ("3x5x35", "2x3x3x31", "1x3x2x3x7", "2x1x2x3x3x11", "1x3x1024", "1x3x2100")
    },
    **{
        f"binary.{name}:broadcast={broadcast},region={region}": (name, ["a", "b"], [])
        for name in ("minimum", "maximum", "atan2", "mod", "pow")
        for broadcast in ("scalar", "none", "row")
        for region in (("ordinary",) if name == "pow" else ("ordinary", "special"))
    },
    "matmul.packed:shape=2x5x33x7": ("matMul", ["a", "b"], []),
}


@pytest.fixture(scope="module")
def ask(tfjs_script, tmp_path_factory):
    def ask(requests, *more_scripts):
        page = tmp_path_factory.mktemp("tfjs") / "page.html"
        scripts = (tfjs_script, *map(Path(__file__).with_name, ("tfjs.js", *more_scripts)))
        sources = "".join(f'<script src="{script.as_uri()}"></script>' for script in scripts)
        run = f"run({json.dumps(requests)}).catch(error => document.body.textContent = error.stack)"
        page.write_text(f"<head>{sources}</head><body><script>{run}</script></body>", encoding="utf-8")
        body = re.search(r"<body>(.*)</body>", page_after_load(page.as_uri()), re.DOTALL)[1]
        assert body.startswith("["), body[:2000]
        return json.loads(html.unescape(body))

    return ask


def request(operation, operands, options=()):
    """Numbers travel as text, since JSON has no NaN."""
    tensors = [{"shape": each.shape, "values": list(map(json.dumps, each.ravel().tolist()))} for each in operands]
    return {"operation": operation, "operands": tensors, "options": list(options)}


def counting(shape):
    return np.arange(1.0, math.prod(shape) + 1).reshape(shape)


@pytest.fixture(scope="module")
def textures(ask):
    return dict(zip(SHAPES, ask([request("neg", [-counting(shape)]) for shape in SHAPES]), strict=True))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_packed_textures_have_the_same_size_and_lanes(textures, shape):
    layout, texture = Packed2x2(shape), textures[shape]
    assert (texture["width"], texture["height"]) == (layout.grid.width, layout.grid.height)
    assert np.array_equal(layout.unpack(np.array(texture["lanes"], np.float32).tobytes()), counting(shape))


@pytest.fixture(scope="module")
def kernels(ask, gles):
    attempts = {case: run_trial(gles, Trial(find_case(case))) for case in KERNELS}
    requests = []
    for case, (operation, names, options) in KERNELS.items():
        given = {each.tensor: each.actual for each in attempts[case].frames if each.role == "input"}
        requests.append(request(operation, [given[name] for name in names], options))
    return {case: (attempts[case], answer) for case, answer in zip(KERNELS, ask(requests), strict=True)}


@pytest.mark.parametrize("case", KERNELS)
def test_the_frameworks_result_and_ours_meet_the_same_reference(kernels, case):
    attempt, answer = kernels[case]
    output = attempt.frames[-1]
    theirs = np.array(answer["values"], np.float64).reshape(output.actual.shape)
    assert attempt.result.verdict == "pass"
    assert not output.bounds.grade(theirs).any()
