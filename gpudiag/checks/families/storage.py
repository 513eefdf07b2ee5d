"""Controls: values go in and come out again. If these fail, no other result says much about arithmetic."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, setting, snippet, workload
from gpudiag.checks.families.precision import between_halves, nearest_half
from gpudiag.checks.plan import Plan, Reference, Setup, Step, Tensor
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.profile import in_words, measuring, on_request
from gpudiag.checks.topics import HALF_ROUNDING, LOST_NAN, LOW_PRECISION, STORAGE, SUBNORMALS
from gpudiag.layouts import Dense, Element
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.formats import FP16, FP32, MEDIUMP
from gpudiag.numerics.functions import Math

_SHAPE = (256, 4)
_TEXTURE = "probes/storage_texture.glsl"
_FORMATS: dict[str, tuple[Element, int]] = {
    "rgba32f": ("f32", 4),
    "r32f": ("f32", 1),
    "rgba16f": ("f16", 4),
    "r16f": ("f16", 1),
    "rgba8": ("u8", 4),
}
_TOPICS = {"ordinary": STORAGE, "non_finite": LOST_NAN, "subnormal": SUBNORMALS, "between_halves": HALF_ROUNDING}
_EDGES = [{"format": name, "values": edge} for name in ("rgba32f", "rgba16f") for edge in ("non_finite", "subnormal")]
_EACH_FORMAT = [{"format": name} for name in _FORMATS]


def _values(setup: Setup, element: Element) -> Array:
    """As float32, and but for between_halves, values that the element holds exactly."""
    if element == "u8":
        return inputs.in_every_lane(np.arange(256, dtype=np.float32) / 255, 1024).reshape(_SHAPE)
    region, fits = setup.axes.get("values", "ordinary"), FP16 if element == "f16" else FP32
    if region == "between_halves":
        return between_halves(setup)
    values = inputs.truncated(inputs.binades(setup.rng, 1024, fits.min_exponent, fits.max_exponent + 1), fits)
    if region == "non_finite":
        values = inputs.in_every_lane(np.array(inputs.NON_FINITE, np.float32), 1024)
    elif region == "subnormal":
        values = (np.arange(-512, 512) * fits.tiny / 1024).astype(np.float32)
    else:
        values[:8] = inputs.truncated(np.array([min(1e5, fits.largest), 1.0001, 3.3, 2.4, 1.1, 0, 1, -1]), fits)
    return values.reshape(_SHAPE)


def _unchanged(setup: Setup, element: Element) -> Reference:
    def expect(m: Math, a: Bounds) -> Bounds:
        if element == "f16" and setup.axes.get("values") == "between_halves":
            return nearest_half(a)
        return a.needing(a.ideal).freed((a.ideal != 0) & (abs(a.ideal) < (FP16 if element == "f16" else FP32).tiny))

    return expect


def _near(values: Array, within: Array | float) -> Bounds:
    return Bounds(values, values - within, values + within, np.zeros(values.shape, bool))


def _one_pass(a: Tensor, result: Dense, step: Step) -> Plan:
    return Plan([a, Tensor("result", result)], [step])


def _through(sampler: str, exact: Bounds) -> Bounds:
    """What a sampler of lower precision has to give. ML code relies on the stored value."""
    narrow = rounded(exact, MEDIUMP)
    if sampler == "lowp":
        narrow = _near(exact.ideal, 2.0**-8).freed(~(abs(exact.ideal) < 2 - 2.0**-8))
    return replace(narrow, needed=exact.needed or (exact.lo, exact.hi))


def _upload(setup: Setup) -> Plan:
    element, lanes = _FORMATS[setup["format"]]
    values, unchanged = _values(setup, element), _unchanged(setup, element)

    def expect(m: Math, a: Bounds) -> Bounds:
        result = _near(a.ideal / 255, 0.25 / 255) if element == "u8" else exactly(unchanged(m, a))
        return result if setup["sampler"] == "highp" else _through(setup["sampler"], result)

    a = Tensor("a", Dense(_SHAPE, element, lanes), np.rint(values * 255) if element == "u8" else values)
    step = Step(_TEXTURE, "result", expect, "sample", constants={"direction": "upload"})
    return _one_pass(a, Dense(_SHAPE, "f32", lanes), step)


def _nearest_byte(m: Math, a: Bounds) -> Bounds:
    """Rounding to nearest is only preferred."""
    return _near(np.rint(a.ideal * 255), 1.0).needing(np.rint(a.ideal * 255))


def _render(setup: Setup) -> Plan:
    element, lanes = _FORMATS[setup["format"]]
    expect = _nearest_byte if element == "u8" else _unchanged(setup, element)
    a = Tensor("a", Dense(_SHAPE, "f32", lanes), _values(setup, element))
    step = Step(_TEXTURE, "result", expect, "render", constants={"direction": "render"})
    return _with_rounding(setup, _one_pass(a, Dense(_SHAPE, element, lanes), step), "fp16 render targets")


def _with_rounding(setup: Setup, plan: Plan, name: str) -> Plan:
    if setup["values"] != "between_halves" or plan.tensors[-1].layout.element != "f16":
        return plan
    return measuring(setup, plan, name, _rounding, on_request(setup.info, "round_to_even_fp16", "either neighbour"))


def _rounding(tensors: Mapping[str, Array]) -> str:
    in_range = abs(tensors["a"]) <= FP16.largest
    given, stored = tensors["a"][in_range], tensors["result"][in_range]
    modes = {"round to nearest": given.astype(np.float16), "round towards zero": inputs.truncated(given, FP16)}
    mode = next((name for name, values in modes.items() if np.array_equal(stored, values)), "round irregularly")
    return f"{mode}, and 70000 becomes {in_words(tensors['result'][0, 1])}"


def _integers(setup: Setup) -> Plan:
    layout = Dense(_SHAPE, "u32", 1 if setup["format"] == "r32ui" else 4)
    a = Tensor("a", layout, setup.rng.integers(0, 1 << 32, _SHAPE, np.uint32))
    return _one_pass(a, layout, Step(_TEXTURE, "result", lambda m, a: a, "copy", constants={"direction": "integers"}))


def _memory(setup: Setup) -> Plan:
    element: Element = "f16" if setup["memory"].startswith("half") else "f32"
    constants = {"image_format": f"rgba{element[1:]}f"}
    expect = _unchanged(setup, element)
    step = Step("probes/storage_memory.comp", "result", expect, "copy", constants=constants, groups=(2, 2, 1))
    plan = _one_pass(Tensor("a", Dense(_SHAPE), _values(setup, element)), Dense(_SHAPE, element), step)
    return _with_rounding(setup, plan, f"fp16 {setup['memory'].removeprefix('half_')}s")


def _square(setup: Setup) -> Plan:
    a = inputs.binades(setup.rng, 1024, -60, 60).reshape(_SHAPE)
    a[0] = 3.3, 2.4, 1.1, 300
    step = Step("probes/storage_square.glsl", "result", lambda m, a: m.mul(a, a), "square")
    return _one_pass(Tensor("a", Dense(_SHAPE), a), Dense(_SHAPE), step)


def _uniforms(setup: Setup) -> Plan:
    # Normal floats, whose bits also make integers of both signs that no float could carry.
    words = inputs.binades(setup.rng, 30, -126, 128).view(np.uint32)
    names = ("f4", "f3", "f1", "i4", "i3", "i1", "u4", "u3", "u1", "f2", "i2", "u2")
    parts = np.split(words, np.cumsum([int(name[1]) for name in names[:-1]]))
    uniforms = {name: part.view(f"{name[0]}4") for name, part in zip(names, parts, strict=True)}
    rows = np.append(words, words[-2:]).reshape(-1, 4)
    a = np.arange(8, dtype=np.int32).repeat(4).reshape(-1, 4)
    shader = "probes/storage_uniforms.glsl"
    plan = probe(setup, shader, {"a": a}, lambda m, a: rows[a.ideal[:, 0].astype(int)], output="u32", uniforms=uniforms)
    return replace(plan, texelwise=False)


def _encoding(setup: Setup) -> Plan:
    def expect(m: Math, a: Bounds) -> Bounds:
        # A byte may legally be one off. The arithmetic form also has log2's error, 3 ULP of up to 127.
        return _near(a.ideal, abs(a.ideal) * (0.0 if setup["float_bytes"] == "bits" else 2.0**-14)).freed()

    values = np.concatenate([np.arange(1, 101), inputs.binades(setup.rng, 924, -120, 120)])
    floats = Dense((1024,), "f32", 1)
    return Plan(
        [Tensor("a", floats, values), Tensor("bytes", Dense((1024, 4), "u8")), Tensor("result", floats)],
        [
            Step("probes/storage_encode.glsl", "bytes", None, "encode"),
            Step("probes/storage_decode.glsl", "result", None, "join the bytes"),
        ],
        expect,
    )


def _topic(choices: Choices) -> Topic:
    return LOW_PRECISION if choices.get("sampler", "highp") != "highp" else _TOPICS[choices["values"]]


CHECKS = [
    Check(
        name="storage.upload",
        kind="probe",
        build=_upload,
        axes={
            "format": workload(*_FORMATS),
            "sampler": setting("highp", "mediump", "lowp"),
            "values": workload("ordinary", "non_finite", "subnormal"),
        },
        suite=[*_EACH_FORMAT, *_EDGES, {"sampler": "lowp"}],
        topic=_topic,
        clause="OpenGL ES 3.2, 8.5 and GLSL ES 3.20, 8.9: a read gives the stored texel, at its sampler's precision.",
        reports=("R15", "R16"),
    ),
    Check(
        name="storage.render",
        kind="probe",
        build=_render,
        axes={"format": workload(*_FORMATS), "values": workload(*_TOPICS)},
        suite=[*_EACH_FORMAT, *_EDGES, {"format": "rgba16f", "values": "between_halves"}],
        topic=_topic,
        clause="OpenGL 4.6, 2.3.4: a render target keeps a value that it can hold. How it rounds others is open.",
        reports=("R15", "R17"),
    ),
    Check(
        name="storage.integers",
        kind="probe",
        build=_integers,
        axes={"format": workload("rgba32ui", "r32ui")},
        topic=STORAGE,
        clause="OpenGL 4.6, 8.5: integer textures and render targets hold their values unconverted.",
    ),
    Check(
        name="storage.memory",
        kind="probe",
        build=_memory,
        axes={
            "memory": workload("buffer", "block", "sampler", "image", "half_buffer", "half_image"),
            "values": workload(*_TOPICS),
        },
        suite=[
            *({"memory": memory} for memory in ("buffer", "block", "sampler", "image", "half_buffer", "half_image")),
            *({"memory": memory, "values": "between_halves"} for memory in ("half_buffer", "half_image")),
        ],
        topic=_topic,
        clause="GLSL 4.60, 4.3.7 and 8.12: loads and stores keep a value that the format can hold.",
        reports=("R17",),
    ),
    Check(
        name="storage.square",
        kind="probe",
        build=_square,
        topic=STORAGE,
        clause="GLSL ES 3.20, 4.7.1: highp is IEEE single precision, and its products round correctly.",
        reports=("R15",),
    ),
    Check(
        name="storage.uniforms",
        kind="probe",
        build=_uniforms,
        axes={"stage": STAGE},
        topic=STORAGE,
        clause="OpenGL 4.6, 7.6.1: a uniform has the value that was loaded into it.",
    ),
    Check(
        name="storage.rgba8_encoding",
        kind="probe",
        build=_encoding,
        axes={"float_bytes": snippet("float_bytes", "arithmetic")},
        topic=Topic(
            "Floats encoded as RGBA8 come back wrong",
            "Results are damaged where a library downloads them as bytes, for want of float read-back.",
            key="floats-encoded-as-rgba8-come-back-wrong",
        ),
        clause="OpenGL 4.6, 2.3.5.2: a color may round to either of the two nearest bytes.",
    ),
]
