"""Reads an experiment from a folder, a .zip or its experiment.toml. Every mistake raises BadInput."""

import glob
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from gpudiag.archive import Archive, size_text
from gpudiag.checks.check import Axis, Topic, combinations, pairwise
from gpudiag.checks.plan import Plan, Step
from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.expected import bounds_of, expected_tables, tolerance_of
from gpudiag.experiments.experiment import Experiment, ExperimentCheck, Recipe
from gpudiag.experiments.manifest import (
    MANIFEST,
    TO_GIVE,
    Document,
    Key,
    Manifest,
    PassTable,
    Seeded,
    is_to_give,
    plain_path,
)
from gpudiag.experiments.sources import Flags, OnDisk, with_enough_depth
from gpudiag.experiments.stand_ins import on_any_target
from gpudiag.experiments.tensors import MOST_VALUES, Declared, Reader
from gpudiag.model.job import Module
from gpudiag.model.results import DEFAULT_SEED
from gpudiag.model.target import Api
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.running.jobs import prepare
from gpudiag.running.names import Undeclared
from gpudiag.shader.assemble import PRESETS, Options
from gpudiag.shader.glsl.directives import MOST_GLSL_BYTES, MOST_SHADER_BYTES, ShaderError
from gpudiag.shader.glsl.includes import with_includes
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.shader.spirv.compile import FLOAT_CONTROLS
from gpudiag.shader.spirv.module import MOST_MODULE_BYTES
from gpudiag.shader.spirv.reflect import reflect
from gpudiag.text import decode_text
from gpudiag.wording import listed

_MOST_MANIFEST_BYTES = 1_000_000
_MOST_SNIPPETS = 500
_MOST_COMBINATIONS = 64
_SNIPPET = re.compile(r"snippets/(\w+/)?[\w.-]+\.glsl", re.ASCII)
_NO_FLAGS = Flags()


def open_files(path: Path) -> Archive:
    """An experiment's files, of which `marked` is the manifest."""
    if path.suffix.lower() == ".toml" and path.is_file():
        return Archive(path.parent, glob.escape(path.name.lower()))
    return Archive(path, MANIFEST)


def load_experiment(path: Path, flags: Flags = _NO_FLAGS) -> Experiment:
    with open_files(path) as archive:
        shown = str(archive.path / archive.marked)
        document = Document(shown, decode_text(archive.read(archive.marked, _MOST_MANIFEST_BYTES), "replace"))
        loader = partial(_Loader, document, document.manifest(), archive, Reader(document, archive))
        name = archive.path.resolve().stem
        return with_enough_depth(flags, lambda deep: loader(deep, OnDisk(deep)).experiment(name))


def case_name(file_name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", file_name)[:64] or "unnamed"


@dataclass(frozen=True)
class _Loader:
    document: Document
    manifest: Manifest
    archive: Archive
    reader: Reader
    flags: Flags
    on_disk: OnDisk
    files: dict[str, str] = field(default_factory=dict)

    def experiment(self, folder_name: str) -> Experiment:
        manifest, document = self.manifest, self.document
        tensors = self.reader.tensors(manifest.tensors)
        tables = [document.record(each, PassTable, ("passes", at)) for at, each in enumerate(manifest.passes)]
        self._check_sizes(tables, tensors)
        self._read_snippets()
        steps = [self._step(table, ("passes", at), tensors) for at, table in enumerate(tables)]
        library = SHIPPED.edited(self.files)
        axes = self._axes(manifest, library)
        given = [list(expected_tables(table, ("passes", at), document)) for at, table in enumerate(tables)]
        expected: dict[tuple[int, str], Bounds] = {
            (at, name): bounds
            for at, own in enumerate(given)
            for name, table, key in own
            if (bounds := bounds_of(table, tensors[name].layout, key, self.reader))
        }
        tolerances = {name: tolerance_of(table) for name, table, _ in given[-1]}
        name = manifest.name or case_name(folder_name)
        title = manifest.title or name
        few = math.prod(len(axis.values) for axis in axes.values()) <= _MOST_COMBINATIONS
        check = ExperimentCheck(
            name=f"experiment.{name}",
            kind="kernel",
            build=Recipe(list(tensors.values()), steps, expected),
            topic=Topic(title, manifest.description),
            clause="The expected values and their tolerance are the author's, not the specification's.",
            axes=axes,
            suite=combinations(axes) if few else pairwise(axes),
            compared={
                name: tolerances.get(name) for name in steps[-1].outputs if (len(steps) - 1, name) not in expected
            },
        )
        self._check_tensors(steps, tensors, bool(expected))
        apis = self._first_apis(check, steps, tensors, library)
        return Experiment(title, manifest.description, check, library, "vulkan" in apis)

    def _read_snippets(self) -> None:
        # Passed over, Snippets/x.GLSL would silently give way to a shipped snippet of that name.
        names = (name if _SNIPPET.fullmatch(name) else name.lower() for name in self.archive.names)
        snippets = [name for name in names if _SNIPPET.fullmatch(name)]
        if len(snippets) > _MOST_SNIPPETS:
            raise self.document.mistake((), f"an experiment may have {_MOST_SNIPPETS} snippets")
        with self._blamed_on(()):
            for name in snippets:
                self._keep(name, self.archive.text(name, MOST_SHADER_BYTES))

    def _read_glsl(self, path: str, folders: Sequence[str]) -> None:
        self._keep(path, self.archive.text(path, MOST_SHADER_BYTES))
        for entry in [path, *(name for name in self.files if name.startswith("snippets/"))]:
            with_includes(entry, self.files[entry], folders, self._included)

    def _included(self, path: str) -> str | None:
        if path not in self.files:
            text = self.archive.text(path, MOST_SHADER_BYTES) if path in self.archive else self.on_disk.read(path)
            if text is not None:
                self._keep(path, text)
        return self.files.get(path)

    def _keep(self, path: str, text: str) -> None:
        self.files[path] = self.on_disk.checked(path, text)
        if sum(map(len, self.files.values())) > MOST_GLSL_BYTES or len(self.files) > 2 * _MOST_SNIPPETS:
            raise BadInput(
                f"an experiment may have {size_text(MOST_GLSL_BYTES)} of GLSL, in {2 * _MOST_SNIPPETS:,} files"
            )

    @contextmanager
    def _blamed_on(self, key: Key) -> Iterator[None]:
        try:
            yield
        except ShaderError:
            raise
        except Undeclared as problem:
            raise self.document.mistake((*key, *problem.key), str(problem)) from None
        except BadInput as problem:
            raise self.document.mistake(key, str(problem)) from None

    def _axes(self, manifest: Manifest, library: Library) -> dict[str, Axis]:
        for name, variants in manifest.variants.items():
            for variant in variants:
                if variant not in library.variants(name):
                    raise self.document.mistake(("variants", name), f"there is no snippets/{name}/{variant}.glsl")
        return {name: Axis(tuple(dict.fromkeys(variants)), "snippet") for name, variants in manifest.variants.items()}

    def _step(self, table: PassTable, key: Key, tensors: Mapping[str, Declared]) -> Step:
        named = [((*key, "output"), name) for name in table.outputs]
        for place, name in (*named, *(((*key, "bind", port), name) for port, name in table.bind.items())):
            if name not in tensors:
                raise self.document.unknown(place, "tensor", name, tensors)
        if len(set(table.outputs)) < len(table.outputs):
            raise self.document.mistake((*key, "output"), "a tensor is named twice")
        for control in table.float_controls:
            if (mode := control.partition(":")[0]) not in FLOAT_CONTROLS:
                raise self.document.unknown((*key, "float_controls"), "mode", mode, FLOAT_CONTROLS)
        options, module, stage = self._options(table, key), None, table.stage
        with self._blamed_on((*key, "shader")):
            if table.path.lower().endswith(".spv"):
                code = self.archive.read(table.path, MOST_MODULE_BYTES)
                reflection = reflect(code, {}, table.entry)
                module, stage = Module("spirv", code=code, entry=reflection.entry), reflection.stage
            else:
                self._read_glsl(table.path, options.folders)
        step = Step(
            table.path,
            table.outputs[0],
            None,
            table.title,
            self._uniforms(table.uniforms, (*key, "uniforms")),
            table.constants,
            table.bind,
            table.groups or (1, 1, 1),
            stage,
            table.specialization,
            table.float_controls,
            further_outputs=tuple(table.outputs[1:]),
            options=options,
            strict=True,
            module=module,
        )
        if step.runs_as == "compute" and not table.groups:
            raise self.document.mistake(key, "a compute pass needs `groups`, such as [4, 1, 1]")
        if math.prod(step.groups) > MOST_VALUES:
            raise self.document.mistake((*key, "groups"), f"a pass may have {MOST_VALUES:,} workgroups")
        return step

    def _options(self, table: PassTable, key: Key) -> Options:
        top, flags = self.manifest, self.flags
        for place, given in (((), top), (key, table)):
            if given.preset and given.preset.lower() not in PRESETS:
                raise self.document.unknown((*place, "preset"), "preset", given.preset, PRESETS)
        defines = {**top.defines, **table.defines, **flags.defines}
        return Options(
            tuple((name, str(int(value) if isinstance(value, bool) else value)) for name, value in defines.items()),
            (*map(plain_path, (*table.include, *top.include)), *flags.folder_names),
            (flags.preset or table.preset or top.preset).lower(),
            table.workgroup or (),
        )

    def _uniforms(self, given: Mapping[str, object], key: Key) -> dict[str, Array]:
        """A table stands for a struct or a block, since TOML makes one of `p.scale = 2`."""
        named: dict[str, Array] = {}
        for name, value in given.items():
            if is_to_give(value):
                open_names = [other for other in given if is_to_give(given[other])]
                raise self.document.mistake((*key, name), f'give {listed(open_names)} in place of "{TO_GIVE}"')
            if isinstance(value, dict):
                named |= {f"{name}.{member}": each for member, each in self._uniforms(value, (*key, name)).items()}
            else:
                named[name] = self.reader.numbers(value, (*key, name))
        return named

    def _check_sizes(self, tables: list[PassTable], tensors: Mapping[str, Declared]) -> None:
        """Before any expected values are read: one number there fills arrays of the output's size."""
        written = (tensors[name] for table in tables for name in table.outputs if name in tensors)
        if sum(each.layout.grid.size for each in written) > MOST_VALUES:
            raise self.document.mistake(("passes",), f"the passes may write {MOST_VALUES:,} values in all")

    def _check_tensors(self, steps: list[Step], declared: Mapping[str, Declared], has_expected: bool) -> None:
        outputs = {name for step in steps for name in step.outputs}
        for name, each in declared.items():
            if each.values is None and name not in outputs:
                raise self.document.mistake(("tensors", name), "it has no `values`, and no pass writes it")
            if isinstance(each.values, Seeded) and each.values.seed is None and has_expected:
                raise self.document.mistake(("tensors", name, "values"), "expected values need a fixed `seed` here")

    def _first_apis(
        self, check: ExperimentCheck, steps: list[Step], declared: Mapping[str, Declared], library: Library
    ) -> set[Api]:
        """For each step, the first API that takes it. Making its job there brings its mistakes to light."""
        tensors, apis = [each.tensor(DEFAULT_SEED) for each in declared.values()], set()
        for at, step in enumerate(steps):
            with self._blamed_on(("passes", at)), suppress(Unsupported), np.errstate(all="ignore"):
                apis.add(on_any_target(partial(prepare, Plan(tensors, [step]), check.case().axes, library))[0])
        return apis
