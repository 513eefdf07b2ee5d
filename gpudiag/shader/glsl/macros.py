"""GLSL's own preprocessor. It shows us what the compiler will see; the compiler still gets the text as it was."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gpudiag.shader.glsl.constants import whole_number
from gpudiag.shader.glsl.syntax import NotGlsl, Parser
from gpudiag.shader.glsl.tokens import Token, tokens_of
from gpudiag.shader.glsl.version import Version

_MOST_ADDED_TOKENS = 1_000_000


class _Macro(NamedTuple):
    parameters: tuple[str, ...] | None  # None for one that takes no parentheses
    body: tuple[str, ...]


@dataclass
class _Branch:
    live: bool
    settled: bool  # no later branch of this #if can be live


class Preprocessor:
    """Give it each line in turn. `read` and `tokens` raise NotGlsl or RecursionError for macros that never end."""

    def __init__(self, extensions: Container[str]) -> None:
        """`extensions` are those that the compiler knows, each of which is a macro. VULKAN may be among them."""
        self.version = Version()
        self.extensions: dict[str, str] = {}  # those that the shader names: require, enable, warn or disable
        self._known = extensions
        self._macros: dict[str, _Macro] = {}
        self._branches: list[_Branch] = []
        self._directive: list[Token] = []  # one that goes on in the next line
        self._pending: list[Token] = []
        self._done: list[Token] = []
        self._added = 0

    @property
    def live(self) -> bool:
        return not self._branches or self._branches[-1].live

    def tokens(self) -> list[Token]:
        """All the live code so far, with its macros expanded."""
        self._done += self._expanded(self._pending, set())
        self._pending = []
        return self._done

    def read(self, text: str, line: int) -> None:
        tokens = tokens_of(text.removesuffix("\\"), line)
        if not self._directive and not (tokens and tokens[0].text == "#"):
            self._pending += tokens if self.live else ()
            return
        self._directive += tokens
        if not text.endswith("\\"):
            directive, self._directive = self._directive, []
            if len(directive) > 1:
                self._obey(directive[1].text, directive[2:])

    def _obey(self, word: str, rest: list[Token]) -> None:
        if word in ("if", "ifdef", "ifndef"):
            holds = self.live and self._holds(word, rest)
            self._branches.append(_Branch(holds, holds or not self.live))
        elif word in ("elif", "else") and self._branches:
            branch = self._branches[-1]
            branch.live = not branch.settled and (word == "else" or self._holds("if", rest))
            branch.settled |= branch.live
        elif word == "endif" and self._branches:
            self._branches.pop()
        elif self.live and rest:
            self._declare(word, rest[0], rest[1:])

    def _declare(self, word: str, name: Token, rest: list[Token]) -> None:
        texts = tuple(token.text for token in rest)
        if word in ("define", "undef"):
            self.tokens()
            self._macros.pop(name.text, None)
        if word == "define":
            if texts[:1] == ("(",) and rest[0].start == name.end and ")" in texts:
                end = texts.index(")")
                self._macros[name.text] = _Macro(texts[1:end:2], texts[end + 1 :])
            else:
                self._macros[name.text] = _Macro(None, texts)
        elif word == "extension" and texts:
            self.extensions[name.text] = texts[-1]
        elif word == "version" and name.text.isdecimal() and len(name.text) == 3:
            self.version = Version(int(name.text), "es" in texts or name.text == "100")
            flags = ("GL_ES", "GL_FRAGMENT_PRECISION_HIGH") if self.version.es else ("GL_core_profile",)
            self._macros |= dict.fromkeys(flags, _Macro(None, ("1",))) | {"__VERSION__": _Macro(None, (name.text,))}

    def _is_defined(self, name: str) -> bool:
        return name in self._macros or name in self._known

    def _holds(self, word: str, condition: list[Token]) -> bool:
        if word != "if":
            return bool(condition) and self._is_defined(condition[0].text) == (word == "ifdef")
        plain, asked = [], False
        for token in condition:
            if asked and token.text.isidentifier():
                token, asked = token._replace(text=str(int(self._is_defined(token.text)))), False
            asked |= token.text == "defined"
            plain += [] if token.text == "defined" else [token]
        expanded = self._expanded(plain, set())
        names = {token.text: (int(token.text in self._known),) for token in expanded}
        try:
            return bool(whole_number(Parser(expanded).expression(), names))
        except NotGlsl:
            return False

    def _expanded(self, tokens: Sequence[Token], active: set[str]) -> list[Token]:
        if self._macros.keys().isdisjoint(token.text for token in tokens):
            return list(tokens)
        # A name among the tokens still to come marks the end of that macro's expansion.
        coming: list[Token | str] = list(reversed(tokens))
        result = []
        while token := _next(coming, active):
            macro = None if token.text in active else self._macros.get(token.text)
            if not macro or (macro.parameters is not None and not _opens(coming)):
                result.append(token)
                continue
            arguments = [] if macro.parameters is None else _arguments(coming, active)
            body = self._filled(macro, token, arguments, active)
            self._added += len(body) + 1
            if self._added > _MOST_ADDED_TOKENS:
                raise NotGlsl(f"macros may add {_MOST_ADDED_TOKENS:,} tokens")
            active.add(token.text)
            coming += [token.text, *reversed(body)]
        return result

    def _filled(self, macro: _Macro, use: Token, arguments: list[list[Token]], active: set[str]) -> list[Token]:
        given = dict(zip(macro.parameters or (), arguments, strict=False))
        body: list[Token] = []
        for at, text in enumerate(macro.body):
            if text == "##":
                continue
            joins = at > 0 and macro.body[at - 1] == "##"
            piece = given.get(text, [use._replace(text=text)])
            if text in given and not joins and macro.body[at + 1 : at + 2] != ("##",):
                piece = self._expanded(piece, set(active))
            if joins and body and piece:
                piece = [use._replace(text=body.pop().text + piece[0].text), *piece[1:]]
            body += piece
            if len(body) > _MOST_ADDED_TOKENS or (piece and len(piece[0].text) > 1024):
                raise NotGlsl("a macro grows without end")
        return body


def _next(coming: list[Token | str], active: set[str]) -> Token | None:
    while coming:
        if not isinstance(item := coming.pop(), str):
            return item
        active.discard(item)
    return None


def _opens(coming: list[Token | str]) -> bool:
    return next((item.text for item in reversed(coming) if not isinstance(item, str)), "") == "("


def _arguments(coming: list[Token | str], active: set[str]) -> list[list[Token]]:
    _next(coming, active)
    arguments: list[list[Token]] = [[]]
    depth = 0
    while (token := _next(coming, active)) and (depth or token.text != ")"):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments
