"""The names of things that outlive a run: cases, changes to them, and the constructs that findings blame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

# How a finding's cases go wrong.
Manner = Literal["values", "refused", "differs", "died", "hung", "reset"]

_FORMS = {"call": "{}()", "operator": "the {} operator", "stage": "the {} stage", "choice": "{}={}"}
_FEATURE_WORDS = {
    "loop": "loops",
    "switch": "switch statements",
    "struct": "structs",
    "inout": "inout parameters",
    "shared": "shared memory",
    "f16": "16-bit float types",
    "matrix": "matrices",
    "f32-texture": "32-bit float textures",
    "f16-texture": "16-bit float textures",
    "u8-texture": "8-bit textures",
    "image": "images",
    "block": "uniform blocks",
}


class Change(Mapping[str, str]):
    """A value for each of some axes, written `a=x,b=y` in alphabetical order."""

    def __init__(self, choices: Mapping[str, str]) -> None:
        self._choices = dict(sorted(choices.items()))

    @classmethod
    def parse(cls, text: str) -> "Change":
        pairs = (part.partition("=") for part in text.split(",") if part.strip())
        return cls({name.strip(): value.strip() for name, _, value in pairs})

    def __getitem__(self, axis: str) -> str:
        return self._choices[axis]

    def __iter__(self) -> Iterator[str]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)

    def __hash__(self) -> int:
        return hash(tuple(self.items()))

    def __or__(self, other: Mapping[str, str]) -> "Change":
        return Change({**self, **other})

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self._choices.items())


class CaseId(NamedTuple):
    """Written `family.what:a=x,b=y`."""

    check: str
    choices: Change

    @classmethod
    def parse(cls, text: str) -> "CaseId":
        check, _, choices = text.strip().partition(":")
        return cls(check, Change.parse(choices))

    @property
    def family(self) -> str:
        return self.check.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.check}:{self.choices}" if self.choices else self.check


class Construct(NamedTuple):
    """Something that a pass is made of. A `choice` is a value on an axis; a `label` is a check, family or topic."""

    kind: Literal["call", "operator", "feature", "stage", "choice", "label"]
    name: str
    value: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}.{self.name}" + (f"={self.value}" if self.value else "")

    def __str__(self) -> str:
        words = _FEATURE_WORDS.get(self.name, self.name) if self.kind == "feature" else self.name
        return _FORMS.get(self.kind, "{}").format(words, self.value)


def quirk_key(topic: str, spoils: bool = False) -> str:
    """A key is a finding's identity, in which wording has no part."""
    return f"quirk:{topic}:spoils" if spoils else f"quirk:{topic}"


def failure_key(verdict: str, manner: Manner, blamed: Iterable[Construct], check: str) -> str:
    """Only what the driver does can be told by its constructs from one check to the next."""
    if verdict == "error":
        return f"{verdict}:{check}"
    constructs = ",".join(sorted(each.key for each in blamed)) if verdict in ("crash", "fault") else ""
    return f"{verdict}:{manner}:{constructs or check}"
