"""Reads an experiment from a folder, a .zip or its experiment.toml. Every mistake raises BadInput."""

import glob
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from gpudiag.archive import Archive
from gpudiag.checks.check import Axis, Topic, combinations, pairwise
from gpudiag.checks.plan import Plan, Step
from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.experiment import Experiment, ExperimentCheck, Recipe, Tolerance, own_version
from gpudiag.experiments.manifest import MANIFEST, Document, ExpectedTable, Key, Manifest, PassTable, Seeded
from gpudiag.experiments.tensors import MOST_VALUES, Declared, Reader
from gpudiag.layouts import Layout
from gpudiag.model.results import DEFAULT_SEED
from gpudiag.model.target import Dialect, TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.running.jobs import prepare, stage_of
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES, ShaderError
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.text import decode_text

_MOST_MANIFEST_BYTES = 1_000_000
_MOST_GLSL_BYTES = 8_000_000
_MOST_SNIPPETS = 500
_MOST_COMBINATIONS = 64
_SNIPPET = re.compile(r"snippets/(\w+/)?[\w.-]+\.glsl", re.ASCII)
# Stands for any target, to find mistakes before a driver is opened.
_ANY_TARGET = TargetInfo(
    id="",
    api="gl",
    renderer="",
    vendor="",
    driver="",
    software=True,
    dialect=Dialect("desktop", 460, (("fragment", ()), ("compute", ()))),
    limits={"texture_size": MOST_VALUES},
)


def open_files(path: Path) -> Archive:
    """An experiment's files, of which `marked` is the manifest."""
    if path.suffix.lower() == ".toml" and path.is_file():
        return Archive(path.parent, glob.escape(path.name.lower()))
    return Archive(path, MANIFEST)


def load_experiment(path: Path) -> Experiment:
    with open_files(path) as archive:
        shown = str(archive.path / archive.marked)
        document = Document(shown, decode_text(archive.read(archive.marked, _MOST_MANIFEST_BYTES), "replace"))
        return _Loader(document, archive, Reader(document, archive)).experiment(archive.path.resolve().stem)


def mentions(name: str, shader: str, library: Library) -> bool:
    """Whether the shader, or any snippet that it might include, has this word."""
    texts = (text for path, text in library.files().items() if path == shader or path.startswith("snippets/"))
    return any(name in text and re.search(rf"\b{re.escape(name)}\b", text) for text in texts)


@dataclass(frozen=True)
class _Loader:
    document: Document
    archive: Archive
    reader: Reader
    files: dict[str, str] = field(default_factory=dict)

    def experiment(self, folder_name: str) -> Experiment:
        manifest = self.document.manifest()
        tensors = self.reader.tensors(manifest.tensors)
        tables = [self.document.record(each, PassTable, ("passes", at)) for at, each in enumerate(manifest.passes)]
        self._check_sizes(tables, tensors)
        library = self._library(tables)
        axes = self._axes(manifest, library)
        steps = [self._step(table, ("passes", at), tensors, library) for at, table in enumerate(tables)]
        versions = {step.shader: version for step in steps if (version := own_version(self.files[step.shader]))}
        name = manifest.name or re.sub(r"[^A-Za-z0-9_.-]+", "_", folder_name)[:64] or "unnamed"
        title = manifest.title or name
        few = math.prod(len(axis.values) for axis in axes.values()) <= _MOST_COMBINATIONS
        check = ExperimentCheck(
            name=f"experiment.{name}",
            kind="kernel",
            build=Recipe(list(tensors.values()), steps, versions),
            topic=Topic(title, manifest.description),
            clause="The expected values and their tolerance are the author's, not the specification's.",
            axes=axes,
            suite=combinations(axes) if few else pairwise(axes),
            judged=steps[-1].expect is not None,
            tolerance=self._tolerance(tables[-1].expected, ("passes", len(tables) - 1, "expected")),
        )
        self._check_bindings(check, steps, tensors, library)
        return Experiment(title, manifest.description, check, library)

    def _library(self, tables: list[PassTable]) -> Library:
        # Passed over, Snippets/x.GLSL would silently give way to a shipped snippet of that name.
        names = (name if _SNIPPET.fullmatch(name) else name.lower() for name in self.archive.names)
        wanted: dict[str, Key] = {name: () for name in names if _SNIPPET.fullmatch(name)}
        if len(wanted) > _MOST_SNIPPETS:
            raise self.document.mistake((), f"an experiment may have {_MOST_SNIPPETS} snippets")
        wanted |= {_shader_path(table): ("passes", at, "shader") for at, table in enumerate(tables)}
        for name, key in wanted.items():
            try:
                self.files[name] = self.archive.text(name, MOST_SHADER_BYTES)
            except BadInput as problem:
                raise self.document.mistake(key, str(problem)) from None
            if sum(map(len, self.files.values())) > _MOST_GLSL_BYTES:
                raise self.document.mistake(key, "an experiment may have 8 MB of GLSL")
        return SHIPPED.edited(self.files)

    def _axes(self, manifest: Manifest, library: Library) -> dict[str, Axis]:
        for name, variants in manifest.variants.items():
            for variant in variants:
                if variant not in library.variants(name):
                    raise self.document.mistake(("variants", name), f"there is no snippets/{name}/{variant}.glsl")
        return {name: Axis(tuple(dict.fromkeys(variants)), "snippet") for name, variants in manifest.variants.items()}

    def _step(self, table: PassTable, key: Key, tensors: Mapping[str, Declared], library: Library) -> Step:
        named = {(*key, "output"): table.output} | {(*key, "bind", port): name for port, name in table.bind.items()}
        for place, name in named.items():
            if name not in tensors:
                raise self.document.unknown(place, "tensor", name, tensors)
        shader = _shader_path(table)
        bounds = self._expected(table.expected, tensors[table.output].layout, (*key, "expected"))
        step = Step(
            shader,
            table.output,
            (lambda m: bounds) if bounds else None,
            table.title,
            {name: self._uniform(name, table, (*key, "uniforms", name), library) for name in table.uniforms},
            table.constants,
            table.bind,
            table.groups or (1, 1, 1),
            table.stage,
            table.specialization,
            table.float_controls,
        )
        if stage_of(step) == "compute" and not table.groups:
            raise self.document.mistake(key, "a compute pass needs `groups`, such as [4, 1, 1]")
        if math.prod(step.groups) > MOST_VALUES:
            raise self.document.mistake((*key, "groups"), f"a pass may have {MOST_VALUES:,} workgroups")
        return step

    def _uniform(self, name: str, table: PassTable, key: Key, library: Library) -> Array:
        shader = _shader_path(table)
        if not mentions(name, shader, library):
            raise self.document.mistake(key, f"{shader} declares no uniform of this name")
        word = re.escape(name)
        if re.search(rf"\buniform\s+(\w+\s+)?(\w+\s+{word}\s*\[|(mat|bool|bvec)\w*\s+{word}\b)", self.files[shader]):
            raise self.document.mistake(key, "only a float, int or uint, or a vector of them, can be set")
        return self.reader.numbers(table.uniforms[name], key)

    def _tolerance(self, given: object, key: Key) -> Tolerance | None:
        table = None if given is None else self.document.record(given, ExpectedTable, key)
        return Tolerance(table.absolute, table.relative, table.ulps) if table else None

    def _expected(self, given: object, layout: Layout, key: Key) -> Bounds | None:
        if not (tolerance := self._tolerance(given, key)):
            return None
        table = self.document.record(given, ExpectedTable, key)
        if (table.low is None) != (table.high is None) or (table.values is None and table.low is not None):
            raise self.document.mistake(key, "`low` and `high` go together, and with `values`")
        if table.values is None:
            return None
        bounds = tolerance.around(self.reader.array(table.values, layout, (*key, "values")), layout)
        if table.low is None:
            return bounds
        if tolerance != Tolerance():
            raise self.document.mistake(key, "give either `low` and `high`, or a tolerance")
        low, high = (self.reader.array(getattr(table, end), layout, (*key, end)) for end in ("low", "high"))
        return Bounds(bounds.ideal, low.astype(np.float64), high.astype(np.float64), bounds.free)

    def _check_sizes(self, tables: list[PassTable], tensors: Mapping[str, Declared]) -> None:
        """Before any expected values are read: one number there fills arrays of the output's size."""
        if sum(tensors[table.output].layout.grid.size for table in tables if table.output in tensors) > MOST_VALUES:
            raise self.document.mistake(("passes",), f"the passes may write {MOST_VALUES:,} values in all")

    def _check_bindings(
        self, check: ExperimentCheck, steps: list[Step], declared: Mapping[str, Declared], library: Library
    ) -> None:
        outputs = {step.output for step in steps}
        for name, each in declared.items():
            if each.values is None and name not in outputs:
                raise self.document.mistake(("tensors", name), "it has no `values`, and no pass writes it")
            if isinstance(each.values, Seeded) and each.values.seed is None and any(step.expect for step in steps):
                raise self.document.mistake(("tensors", name, "values"), "expected values need a fixed `seed` here")
        tensors = [each.tensor(DEFAULT_SEED) for each in declared.values()]
        for at, step in enumerate(steps):
            try:
                with np.errstate(all="ignore"):
                    prepare(Plan(tensors, [step]), check.case().axes, library, _ANY_TARGET)
            except Unsupported:
                continue
            except ShaderError:
                raise
            except BadInput as problem:
                raise self.document.mistake(("passes", at), str(problem)) from None


def _shader_path(table: PassTable) -> str:
    return PurePosixPath(table.shader.replace("\\", "/")).as_posix()
