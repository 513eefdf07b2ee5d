"""ncnn's pack4 softmax in four passes, alone and between two matrix products."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.checks.check import Check, Choices, Topic, setting, shapes, snippet, workload
from gpudiag.checks.kernel import element_of, groups_for, loaded, shape_of, unless_special
from gpudiag.checks.plan import Plan, Reference, Setup, Step, Tensor
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Pack4
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16
from gpudiag.numerics.functions import Math
from gpudiag.numerics.products import matrix_product

_GROUP_SIZE = (4, 4, 4)
_TOPIC = Topic(
    "Softmax goes wrong",
    "Class probabilities and attention weights come out wrong, or as NaN.",
    key="softmax-goes-wrong",
)


@dataclass(frozen=True)
class _Softmax:
    """The four passes over one blob."""

    blob: Pack4
    axis: int  # as the model gives it, so maybe negative
    storage: str = "fp32"
    workspace_read: str = "all_lanes"

    @property
    def along(self) -> int:
        return self.axis % len(self.blob.shape)

    @property
    def workspace(self) -> Pack4:
        """Along the packed axis each result fills a texel; along another, the lanes stay apart."""
        kept = [size for index, size in enumerate(self.blob.shape) if index != self.along] or [1]
        return Pack4((kept[0] * (1 if self.along else 4), *kept[1:]), self.blob.element, self.blob.image)

    def passes(self, source: str) -> tuple[list[Tensor], list[Step]]:
        """The further tensors that the steps need. A shader cannot read and write one image, so images get copies."""
        powers, result = ("powers", "result") if self.blob.image else (source, source)
        tensors = [Tensor("largest", self.workspace), Tensor("sum", self.workspace)]
        tensors += [Tensor(name, self.blob) for name in (powers, result) if name != source]
        # ncnn's own start is minus infinity as a half, which Vulkan need not carry.
        lowest = -FP16.largest if self.storage == "fp16_arithmetic" else -99999999.0
        return tensors, [
            self._reduce("max", lowest, source, "largest", lambda m, x: m.max(m.largest(x, self.along), lowest)),
            self._apply("exp", source, "largest", powers, lambda m, x, largest: m.exp(m.sub(x, largest))),
            self._reduce("sum", 0.0, powers, "sum", lambda m, x: m.sum(x, self.along)),
            self._apply("divide", powers, "sum", result, Math.div),
        ]

    def _reduce(
        self, operation: str, start: float, source: str, output: str, reduction: Callable[[Math, Bounds], Bounds]
    ) -> Step:
        def expect(m: Math, x: Bounds) -> Bounds:
            reduced = reduction(self._math(m), loaded(x, self.blob.element))
            return reduced if self.along else reduced.map(lambda values: np.repeat(np.atleast_1d(values), 4, 0))

        constants = {"operation": operation, "start": start}
        bind = {"x": source, "workspace": output}
        return self._step("kernels/softmax_reduce.comp", output, self.workspace, expect, constants, bind)

    def _apply(
        self, operation: str, source: str, reduced: str, output: str, formula: Callable[[Math, Bounds, Bounds], Bounds]
    ) -> Step:
        def expect(m: Math, x: Bounds, workspace: Bounds) -> Bounds:
            element = self.blob.element
            return formula(self._math(m), loaded(x, element), loaded(workspace, element).map(self._spread))

        bind = {"x": source, "workspace": reduced, "result": output}
        return self._step("kernels/softmax_apply.comp", output, self.blob, expect, {"operation": operation}, bind)

    def _step(
        self,
        shader: str,
        output: str,
        written: Pack4,
        expect: Reference,
        constants: dict[str, object],
        bind: dict[str, str],
    ) -> Step:
        uniforms: dict[str, ArrayLike] = {
            "shape": (*self.blob.extent, self.blob.cstep),
            "workspace_shape": (*self.workspace.extent, self.workspace.cstep),
            "dims": len(self.blob.shape),
            "axis": self.axis,
        }
        title, groups = str(constants["operation"]), groups_for(written.extent, _GROUP_SIZE)
        memory = "image" if self.blob.image else "buffer"
        modes = {"storage": self.storage, "memory": memory, "workspace_read": self.workspace_read}
        return Step(shader, output, expect, title, uniforms, constants | modes, bind, groups)

    def _math(self, m: Math) -> Math:
        return m.at(FP16) if self.storage == "fp16_arithmetic" else m

    def _spread(self, workspace: Array) -> Array:
        """The workspace value that each element of the blob meets."""
        if self.along:
            return np.expand_dims(workspace, self.along)
        channels, *rest = self.blob.shape
        by_lane = np.moveaxis(workspace.reshape(-1, 4, *workspace.shape[1:]), 1, 0).reshape(4, *rest)
        copies_read = 1 if self.workspace_read == "first_lane" else 4
        return np.asarray(by_lane[np.arange(channels) % copies_read])


def _packable(setup: Setup, shape: tuple[int, ...]) -> tuple[int, ...]:
    if shape[0] % 4:
        raise BadInput(f"{setup.name} packs the first dimension in fours, so it cannot be {shape[0]}.")
    return shape


def _softmax(setup: Setup) -> Plan:
    shape, axis = _packable(setup, shape_of(setup, "1 to 3 dimensions", 1, 2, 3)), int(setup["axis"])
    blob = Pack4(shape, element_of(setup), setup["memory"] == "image")
    if not -len(blob.shape) <= axis < len(blob.shape):
        raise BadInput(f"A tensor of shape {setup['shape']} has no axis {axis}.")
    spread = 60 if setup["region"] == "large" else 3
    logits = inputs.uniform(setup.rng, blob.shape, -spread, spread)
    if setup["region"] == "special":
        # An attention mask. Each row keeps its first logit, since a row with none has no softmax.
        maskable = np.moveaxis(logits, axis, 0)[1:]
        maskable[setup.rng.random(maskable.shape) < 0.3] = -np.inf
    tensors, steps = _Softmax(blob, axis, setup["storage"], setup["workspace_read"]).passes("x")
    return Plan([Tensor("x", blob, logits), *tensors], steps)


def _product(title: str, a: Tensor, b: Tensor, result: Tensor) -> Step:
    rows, columns = result.layout.shape
    extent = (columns, rows // 4, 1)
    return Step(
        "kernels/matmul_pack4.comp",
        result.name,
        lambda m, a, b: matrix_product(m, a, b),
        title,
        uniforms={"extent": extent, "depth": b.layout.shape[0]},
        bind={"a": a.name, "b": b.name, "result": result.name},
        groups=groups_for(extent, _GROUP_SIZE),
    )


def _attention(setup: Setup) -> Plan:
    """Every key is the same and every value is 1, so each output is 1."""
    queries, keys, depth = shape_of(setup, "queries x keys x depth", 3)
    blob = Pack4(_packable(setup, (queries, keys)))
    key = inputs.uniform(setup.rng, (depth, 1))
    query = Tensor("queries", Pack4((queries, depth)), inputs.uniform(setup.rng, (queries, depth)))
    key_rows = Tensor("keys", Dense((depth, keys)), np.repeat(key, keys, 1))
    values = Tensor("values", Dense((keys, depth)), np.ones((keys, depth)))
    scores, result = Tensor("scores", blob), Tensor("result", query.layout)
    workspaces, softmax = _Softmax(blob, 1).passes("scores")
    steps = [_product("scores", query, key_rows, scores), *softmax, _product("weighted sum", scores, values, result)]
    return Plan([query, key_rows, values, scores, *workspaces, result], steps, runs=50)


_MODES = {
    "storage": setting(
        "fp32",
        "fp16_packed",
        "fp16_storage",
        "fp16_arithmetic",
        switches={
            "fp32": "opt.use_fp16_packed = opt.use_fp16_storage = opt.use_fp16_arithmetic = false",
            "fp16_packed": "opt.use_fp16_packed = true, opt.use_fp16_storage = opt.use_fp16_arithmetic = false",
            "fp16_storage": "opt.use_fp16_storage = true, opt.use_fp16_arithmetic = false",
            "fp16_arithmetic": "opt.use_fp16_storage = opt.use_fp16_arithmetic = true",
        },
    ),
    "memory": setting(
        "buffer", "image", switches={"buffer": "opt.use_image_storage = false", "image": "opt.use_image_storage = true"}
    ),
    "workspace_read": snippet("workspace_read", "all_lanes", switches={"first_lane": "ncnn from July 2020 on"}),
}
# 12x3x5 has 15 texels in a channel, which leaves a gap between channels of halves.
_AXES_OF_SHAPES = [("12x3x5", "0"), ("12x3x5", "1"), ("12x3x5", "2"), ("8x7", "0"), ("8x7", "1"), ("20", "0")]


def _suite() -> list[Choices]:
    """Each mode meets each way to reduce on buffers. Axes count backwards in every other mode."""
    suite: list[Choices] = []
    for turn, storage in enumerate(_MODES["storage"].values):
        for index, (shape, axis) in enumerate(_AXES_OF_SHAPES):
            rank = len(shape.split("x"))
            backwards = str(int(axis) - rank)
            case = {"storage": storage, "shape": shape}
            suite.append(case | {"axis": backwards if turn % 2 and index else axis})
            if rank == 3 or storage == "fp32":
                suite.append(case | {"memory": "image", "axis": axis if turn % 2 else backwards})
        suite.append({"storage": storage, "workspace_read": "first_lane"})
        suite.append({"storage": storage, "region": "large", "axis": "2"})
        suite.append({"storage": storage, "region": "special"})
    return suite


CHECKS = [
    Check(
        name="softmax.pack4",
        kind="kernel",
        build=_softmax,
        axes=_MODES
        | {
            "axis": workload("0", "1", "2", "-1", "-2", "-3"),
            "region": workload("ordinary", "large", "special", quiet=True),
            "shape": shapes("12x3x5", "8x7", "20"),
        },
        suite=_suite(),
        topic=unless_special(_TOPIC),
        clause="GLSL 4.60, 4.7.1 and 8.4: exp is within 3 + 2|x| ULP, division within 2.5, and packing keeps halves.",
        reports=("R29",),
    ),
    Check(
        name="softmax.attention",
        kind="kernel",
        build=_attention,
        axes={"shape": shapes("4x64x4")},
        topic=_TOPIC,
        clause="Vulkan 1.3, 7.1 and OpenGL 4.6, 7.13.2: after a barrier, a dispatch sees what the one before it wrote.",
        reports=("R39",),
    ),
]
