"""What the names that a step gives mean in its shader, and which of them mean nothing."""

from collections.abc import Collection, Iterable, Sequence

from gpudiag.checks.plan import Step
from gpudiag.errors import BadInput
from gpudiag.running import uniforms
from gpudiag.shader.assemble import Shader
from gpudiag.shader.glsl.includes import with_snippets, words_in_uniforms
from gpudiag.shader.glsl.tokens import tokens_of
from gpudiag.shader.glsl.vocabulary import KEYWORDS, TYPES
from gpudiag.shader.interface import Interface, Port, Variable, block_variables
from gpudiag.shader.library import Library


class Undeclared(BadInput):
    def __init__(self, problem: str, key: tuple[str, str]) -> None:
        super().__init__(problem)
        self.key = key  # `uniforms` or `bind`, and the name there


def tensor_for(port: Port, step: Step, tensors: Collection[str]) -> str:
    names = _names_of(port)
    bound = next((step.bind[name] for name in names if name in step.bind), "")
    return bound or next((name for name in names if name in tensors), "")


def _names_of(port: Port) -> tuple[str, ...]:
    return port.name, *port.aliases, port.block


def settable(step: Step, interface: Interface, tensors: Collection[str]) -> dict[Port | None, Sequence[Variable]]:
    """What `uniforms` sets: under None those in no buffer, and the members of each uniform block that has no tensor."""
    blocks = (port for port in interface.ports if port.kind == "block" and not tensor_for(port, step, tensors))
    return {
        None: (*interface.uniforms, *interface.pushed),
        **{port: block_variables(port.type, port.prefix) for port in blocks if port.used},
    }


def require_declared(step: Step, shader: Shader, library: Library, tensors: Collection[str]) -> None:
    """Raises Undeclared."""
    for name in undeclared_uniforms(step, shader, library, tensors):
        raise Undeclared(
            f"{step.shader} declares no uniform named {name!r} that `uniforms` can set.", ("uniforms", name)
        )
    for name in undeclared_ports(step, shader, library):
        raise Undeclared(f"{step.shader} declares no sampler, image or block named {name!r}.", ("bind", name))


def undeclared_uniforms(step: Step, shader: Shader, library: Library, tensors: Collection[str]) -> list[str]:
    """Those of the step's that no case can set. Another variant, branch or API may declare what this one does not."""
    variables = [each for group in settable(step, shader.interface, tensors).values() for each in group]
    left = [name for name in step.uniforms if not any(uniforms.answers_to(each, name) for each in variables)]
    if not left or step.module:
        return left
    if shader.tree.broken:  # the compiler will say what is wrong
        return []
    files = library.files()
    declared = {
        word
        for text in with_snippets(step.shader, files, step.options.folders).values()
        for word in words_in_uniforms(text)
    }
    # Format 1 saved a case with uniforms that only other cases declare. That is no slip while none is left unset.
    if all(any(uniforms.answers_to(each, name) for name in step.uniforms) for each in variables if each.used):
        declared.update(*(words_in_uniforms(text) for path, text in files.items() if path.startswith("snippets/")))
        declared |= _words(map(str, step.constants.values()))
    # A word of what this case does declare shows that this was meant, and was misspelled.
    ports = [port for port in shader.interface.ports if port.used]
    members = (each.name for port in ports if port.kind == "block" for each in port.type.members)
    here = _words([*(each.name for each in variables), *(port.name for port in ports), *members])
    elsewhere = declared - here - KEYWORDS - TYPES
    return [name for name in left if name.partition(".")[0].partition("[")[0] not in elsewhere]


def undeclared_ports(step: Step, shader: Shader, library: Library) -> list[str]:
    """The keys of the step's `bind` that no branch of its shader has."""
    left = [name for name in step.bind if not any(name in _names_of(port) for port in shader.interface.ports)]
    if not left or step.module:
        return left
    words = _words(with_snippets(step.shader, library.files(), step.options.folders).values())
    return [name for name in left if name not in words]


def _words(texts: Iterable[str]) -> set[str]:
    return {
        token.text
        for text in texts
        for line in text.split("\n")
        for token in tokens_of(line)
        if token.text.isidentifier()
    }
