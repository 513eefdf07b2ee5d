"""Where the workbench's cases and files come from: the shipped checks, or one experiment."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpudiag.archive import Archive
from gpudiag.checks.catalog import default_suite, find_case
from gpudiag.checks.check import Case
from gpudiag.errors import BadInput
from gpudiag.experiments.load import load_experiment, open_files
from gpudiag.model.ids import CaseId
from gpudiag.shader.edits import EditStore, edits_folder
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES, included_names
from gpudiag.shader.library import SHIPPED, Library, shipped_files

_SHADER_SUFFIXES = (".frag", ".comp", ".glsl")
_MOST_SHADERS = 100  # of an experiment that cannot say which are its own


@dataclass(frozen=True)
class Project:
    store: EditStore
    cases: Sequence[Case]
    path: Path | None = None  # an experiment's
    manifest: str = ""  # its name in the store, unless the experiment is a .zip
    mistake: str = ""  # why the experiment's files cannot be run as they stand
    needs_vulkan: bool = False
    included: frozenset[str] = frozenset()  # the names that its files included when it was loaded

    @property
    def problem(self) -> str:
        """What stays on show until the user mends it."""
        return self.mistake or next(iter(self.store.unreadable.values()), "")

    def find(self, case_id: str) -> Case:
        """Raises BadInput."""
        if not self.path:
            return find_case(case_id, self.store.library)
        (name, choices), check = CaseId.parse(case_id), self.cases[0].check
        if name != check.name:
            raise BadInput(f"This experiment has no check named {name!r}.")
        return check.parse(choices, self.store.library)

    def needs_reloading(self, changed: Sequence[str]) -> bool:
        """Whether loading the experiment again may give other cases or files."""
        if self.mistake or self.manifest in changed:
            return True
        shaders = (path for path in changed if self.manifest and self.store.owns(path))
        return any(_includes(path, self.store.text(path)) - self.included for path in shaders)

    def files(self) -> list[str]:
        """An experiment lists only its own."""
        store = self.store
        return [p for p in store.paths() if not self.path or store.text(p) != shipped_files().get(p) or store.owns(p)]


def shipped_project() -> Project:
    return Project(EditStore(edits_folder()), default_suite())


def experiment_project(path: Path, earlier: Project | None = None) -> Project:
    """A folder's files are edited in place; edits to a .zip are kept with the user's other edits.

    A folder with a mistake in it opens with no cases, so that it can be mended. Anything else raises BadInput.
    `earlier` is the same experiment as it was opened before: its files keep their originals.
    """
    if path.is_file() and path.suffix.lower() != ".toml":
        experiment = load_experiment(path)
        digest = hashlib.sha256(repr(sorted(experiment.library.edits)).encode()).hexdigest()[:16]
        store = EditStore(edits_folder().with_name("experiment-edits") / digest, experiment.library)
        store = earlier.store if earlier and earlier.store.folder == store.folder else store
        return Project(store, experiment.cases, path, needs_vulkan=experiment.needs_vulkan)
    with open_files(path) as archive:
        folder, manifest = archive.path / archive.root, archive.marked
        on_disk = {name.lower(): folder / name for name in archive.names}
        try:
            experiment = load_experiment(path)
            library, cases, needs_vulkan, mistake = experiment.library, experiment.cases, experiment.needs_vulkan, ""
        except BadInput as problem:
            library, cases, needs_vulkan, mistake = _likely_shaders(archive), [], False, str(problem)
        library = library.edited({manifest: archive.text(manifest, MOST_SHADER_BYTES)})
    own = {name: on_disk[name.lower()] for name in library.files() if name.lower() in on_disk}
    originals = dict(earlier.store.base.edits) if earlier else {}
    store = EditStore(folder, library.edited({name: text for name, text in originals.items() if name in own}), own)
    store.reload()
    if earlier:
        store.adopt_unsaved(earlier.store)
    included = frozenset(name for each in own.keys() - {manifest} for name in _includes(each, store.text(each)))
    return Project(store, cases, path, manifest, mistake, needs_vulkan, included)


def _includes(path: str, text: str) -> set[str]:
    with suppress(BadInput):
        return {name for name in included_names(path, text) if "." in name}
    return set()


def _likely_shaders(archive: Archive) -> Library:
    files = {}
    for name in [name for name in archive.names if name.lower().endswith(_SHADER_SUFFIXES)][:_MOST_SHADERS]:
        with suppress(BadInput):
            files[name] = archive.text(name, MOST_SHADER_BYTES)
    return SHIPPED.edited(files)
