"""The files that a shader may include, in any branch and with any variant."""

from collections.abc import Callable, Mapping, Sequence

from gpudiag.shader.glsl.directives import include_paths, included_names
from gpudiag.shader.glsl.tokens import tokens_of, without_comments


def with_includes(entry: str, text: str, folders: Sequence[str], read: Callable[[str], str | None]) -> dict[str, str]:
    """By path, the entry first. `read` gives None for a path that has no file. Snippets are left out."""
    files, pending = {entry: text}, [entry]
    while pending:
        includer = pending.pop()
        for name in included_names(includer, files[includer]):
            for path in include_paths(name, includer, folders):
                if path not in files and (found := read(path)) is not None:
                    files[path] = found
                    pending.append(path)
                if path in files:
                    break
    return files


def with_snippets(entry: str, files: Mapping[str, str], folders: Sequence[str]) -> dict[str, str]:
    """As `with_includes`, and with every variant of each snippet."""
    reached = with_includes(entry, files[entry], folders, files.get)
    pending = list(reached)
    while pending:
        includer = pending.pop()
        for name in included_names(includer, files[includer]):
            start = f"snippets/{name.partition('$')[0]}"
            found = {path: text for path, text in files.items() if path.startswith(start) and path not in reached}
            reached |= found
            pending += found
    return reached


def words_in_uniforms(text: str) -> list[str]:
    """Every word of every uniform's declaration, in any branch."""
    words, inside, depth = [], False, 0
    for word in (token.text for line in without_comments(text).split("\n") for token in tokens_of(line)):
        depth += (word == "{") - (word == "}")
        inside = word == "uniform" or (inside and (word != ";" or depth > 0))
        if inside:
            words.append(word)
    return words
