"""Where the workbench's cases and files come from: the shipped checks, or one experiment."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpudiag.archive import decode_text
from gpudiag.checks.catalog import default_suite, find_case
from gpudiag.checks.check import Case
from gpudiag.errors import BadInput
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.manifest import MANIFEST
from gpudiag.glsl.edits import EditStore, edits_folder
from gpudiag.glsl.library import shipped_files


@dataclass(frozen=True)
class Project:
    store: EditStore
    cases: Sequence[Case]
    path: Path | None = None  # an experiment's
    manifest: str = ""  # its name in the store, unless the experiment is a .zip

    def find(self, case_id: str) -> Case:
        """Raises BadInput."""
        if not self.path:
            return find_case(case_id, self.store.library)
        (name, _, choices), check = case_id.partition(":"), self.cases[0].check
        if name != check.name:
            raise BadInput(f"This experiment has no check named {name!r}.")
        return check.parse(choices, self.store.library)

    def files(self) -> list[str]:
        """An experiment lists only its own."""
        store = self.store
        return [p for p in store.paths() if not self.path or store.text(p) != shipped_files().get(p) or store.owns(p)]


def shipped_project() -> Project:
    return Project(EditStore(edits_folder()), default_suite())


def experiment_project(path: Path, earlier: Project | None = None) -> Project:
    """A folder's files are edited in place; edits to a .zip are kept with the user's other edits. Raises BadInput.

    `earlier` is the same experiment before its manifest changed: its files keep their originals.
    """
    experiment = load_experiment(path)
    library = experiment.library
    if path.is_file() and path.suffix.lower() != ".toml":
        digest = hashlib.sha256(repr(sorted(library.edits)).encode()).hexdigest()[:16]
        store = EditStore(edits_folder().with_name("experiment-edits") / digest, library)
        return Project(store, experiment.cases, path)
    manifests = [path] if path.is_file() else [each for each in path.rglob("*") if each.name.lower() == MANIFEST]
    manifest = min(manifests, key=lambda each: len(each.parts))
    folder = manifest.parent
    library = library.edited({manifest.name: decode_text(manifest.read_bytes(), str(manifest))})
    on_disk = {file.relative_to(folder).as_posix().lower(): file for file in folder.rglob("*")}
    own = {name: on_disk[name.lower()] for name in library.files() if name.lower() in on_disk}
    originals = dict(earlier.store.base.edits) if earlier else {}
    base = library.edited({name: text for name, text in originals.items() if name in own})
    return Project(EditStore(folder, base, own), experiment.cases, path, manifest.name)
