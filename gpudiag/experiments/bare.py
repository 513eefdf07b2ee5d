"""A shader with no experiment.toml. It becomes an experiment: copies of its files, and a manifest that is guessed."""

import hashlib
import posixpath
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from gpudiag.archive import size_text
from gpudiag.checks.plan import Step
from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.experiment import Experiment
from gpudiag.experiments.guesses import guess
from gpudiag.experiments.load import case_name, load_experiment
from gpudiag.experiments.manifest import MANIFEST, is_to_give
from gpudiag.experiments.sources import Flags, OnDisk, read_file, with_enough_depth
from gpudiag.experiments.stand_ins import on_any_target
from gpudiag.experiments.write import write_folder
from gpudiag.model.job import Module
from gpudiag.paths import user_folder
from gpudiag.running.jobs import shader_of
from gpudiag.shader.assemble import PRESETS, Options, Shader
from gpudiag.shader.glsl.directives import MOST_GLSL_BYTES, MOST_SHADER_BYTES, ShaderError
from gpudiag.shader.glsl.includes import with_includes
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.shader.spirv.compile import find_glslang
from gpudiag.shader.spirv.module import MOST_MODULE_BYTES, InvalidModule
from gpudiag.shader.spirv.reflect import reflect
from gpudiag.text import decode_text
from gpudiag.wording import listed

SHADER_SUFFIXES = (".frag", ".comp", ".spv")
_NCNN_WORDS = frozenset(("sfp", "sfpvec4", "afp", "afpvec4", "sint8", "sint8vec4", "psc"))
_NCNN_WORKGROUP = (64, 1, 1)  # ncnn's host chooses one for each layer


@dataclass(frozen=True)
class Proposal:
    manifest: dict[str, Any]
    files: dict[str, bytes]
    may_compile: bool

    @property
    def to_give(self) -> list[str]:
        """The uniforms that could not be guessed."""
        return [name for name, value in self.manifest["passes"][0].get("uniforms", {}).items() if is_to_give(value)]

    def with_zeros(self) -> "Proposal":
        """In place of what is to be given: enough to compile the shader, though not to run it."""
        (step,) = self.manifest["passes"]
        zeros = {name: np.zeros(np.shape(step["uniforms"][name]), int).tolist() for name in self.to_give}
        return replace(
            self, manifest=self.manifest | {"passes": [step | {"uniforms": step.get("uniforms", {}) | zeros}]}
        )

    def summary(self) -> list[str]:
        """A line for each tensor, one for the included files, and one for the rest."""
        (step,) = self.manifest["passes"]
        lines = [
            f"{name}: {' x '.join(map(str, table['shape']))} {table['element']}{', seeded' * ('values' in table)}"
            for name, table in self.manifest["tensors"].items()
        ]
        included = [path for path in self.files if path != step["shader"]]
        lines += [f"with {listed(included, most=20)}"] if included else []
        settings = {**step.get("uniforms", {}), **{key: step[key] for key in ("groups", "workgroup") if key in step}}
        settings |= {"preset": self.manifest["preset"]} if "preset" in self.manifest else {}
        return [*lines, *([", ".join(f"{name} = {value}" for name, value in settings.items())] if settings else ())]

    def text(self) -> str:
        return tomlkit.dumps(_with_inline_values(self.manifest))

    def write(self, folder: Path) -> Path:
        """Raises BadInput unless the folder is new or empty."""
        return write_folder(folder, self.files | {MANIFEST: self.text().encode()})

    def kept_folder(self) -> Path:
        """For the window to edit. The same shader comes back to the same folder, with the user's changes."""
        digest = hashlib.sha256(repr((self.text(), self.files)).encode()).hexdigest()[:12]
        folder = user_folder("data") / "shaders" / f"{self.manifest['name']}-{digest}"
        return folder if (folder / MANIFEST).exists() else self.write(folder)


def is_shader(path: Path) -> bool:
    return path.suffix.lower() in SHADER_SUFFIXES and not path.is_dir()


def propose(file: Path, flags: Flags) -> Proposal:
    """Raises BadInput."""
    if file.suffix.lower() == ".spv":
        if flags != Flags():
            raise BadInput(f"{file.name} is compiled already, so -D, -I and --preset can change nothing in it.")
        code = read_file(file, MOST_MODULE_BYTES)
        try:
            reflection = reflect(code, {})
        except InvalidModule as problem:
            raise BadInput(f"Cannot read {file}. {problem}") from None
        module = Module("spirv", code=code, entry=reflection.entry)
        step, files = Step(file.name, "", None, stage=reflection.stage, module=module), {file.name: code}
        shader = Shader(module, reflection.interface, code=code)
    else:
        step, texts, passed_over = with_enough_depth(flags, partial(_glsl_step, file))
        files = {path: text.encode() for path, text in texts.items()}
        try:
            step, shader = _read(step, SHIPPED.edited(texts))
        except ShaderError as problem:
            hint = f". {passed_over[0]} was not read, since its suffix is not a shader's" if passed_over else ""
            raise BadInput(f"{problem}{hint}.") from None
    options = step.options
    tensors, guessed = guess(shader, step.runs_as, halves_in_words=options.preset.endswith("_packed"))
    build = {"include": list(options.folders), "preset": options.preset}
    own = {"shader": step.shader, **({"workgroup": list(options.workgroup)} if options.workgroup else {}), **guessed}
    named = {"name": case_name(file.stem), "title": file.name[:200], "defines": dict(options.defines)}
    manifest = named | {key: value for key, value in build.items() if value} | {"tensors": tensors, "passes": [own]}
    return Proposal(manifest, files, _may_compile(shader))


def load_proposal(proposal: Proposal, file: Path) -> Experiment:
    """Raises BadInput."""
    if proposal.to_give and proposal.may_compile:
        raise BadInput(
            f"gpudiag cannot guess {listed(proposal.to_give)} for {file.name}. Write its experiment with "
            f"'gpudiag run --new DIR --from {file}' and the same options, and give the values in DIR/{MANIFEST}."
        )
    with tempfile.TemporaryDirectory() as name:
        folder = proposal.with_zeros().write(Path(name))
        try:
            return load_experiment(folder)
        except BadInput as problem:
            raise BadInput(str(problem).replace(str(folder / MANIFEST), f"(guessed for {file.name})")) from None


def _glsl_step(file: Path, flags: Flags) -> tuple[Step, dict[str, str], list[str]]:
    """With its files, and the names of those that were passed over."""
    on_disk, sizes = OnDisk(flags, file.parent), []

    def read(path: str) -> str | None:
        text = on_disk.read(path)
        sizes.append(len(text or ""))
        if sum(sizes) > MOST_GLSL_BYTES:
            raise BadInput(f"{file} includes more than {size_text(MOST_GLSL_BYTES)}, which is the limit.")
        return text

    texts = with_includes(
        file.name,
        on_disk.checked(file.name, decode_text(read_file(file, MOST_SHADER_BYTES))),
        list(flags.folder_names),
        read,
    )
    # An experiment's files cannot lie above its folder, so that starts as far up as they do. Real names may be private.
    inside = "in/" * max(path.split("/").count("..") for path in texts)

    def placed(path: str) -> str:
        return posixpath.normpath(posixpath.join(inside, path))

    options = Options(tuple(flags.defines.items()), tuple(map(placed, flags.folder_names)), flags.preset)
    files = {placed(path): text for path, text in texts.items()}
    return Step(placed(file.name), "", None, options=options), files, on_disk.passed_over


def _read(step: Step, library: Library) -> tuple[Step, Shader]:
    """With ncnn's macros if the shader needs them."""
    try:
        _, shader = on_any_target(partial(shader_of, step, {}, library))
    except Unsupported as reason:
        raise BadInput(f"No target can take {step.shader}. {reason}") from None
    words, options = {token.text for token in shader.tree.tokens}, step.options
    defined = {each.name.text for each in shader.tree.functions}
    defined |= {node.text for node in shader.tree.walk() if node.kind == "declarator"}
    if not options.preset and step.runs_as == "compute" and words & _NCNN_WORDS - defined and not shader.code:
        return _read(replace(step, options=options._replace(preset=PRESETS[0])), library)
    leaves_size_to_host = step.runs_as == "compute" and not any(word.startswith("local_size_x") for word in words)
    if options.preset and not options.workgroup and leaves_size_to_host:
        return _read(replace(step, options=options._replace(workgroup=_NCNN_WORKGROUP)), library)
    return step, shader


def _may_compile(shader: Shader) -> bool:
    if shader.code:
        return True
    tree = shader.tree
    refused_by_glslang = shader.interface.vulkan_only and find_glslang()
    return not (refused_by_glslang or tree.broken or any(each.body is None for each in tree.reached))


def _with_inline_values(manifest: dict[str, Any]) -> dict[str, Any]:
    def inline(table: dict[str, Any]) -> Any:
        written = tomlkit.inline_table()
        written.update(table)
        return written

    tensors = {
        name: {key: inline(value) if isinstance(value, dict) else value for key, value in table.items()}
        for name, table in manifest["tensors"].items()
    }
    return manifest | {"tensors": tensors}
