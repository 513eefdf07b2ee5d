"""The functions that can be swept. Each is also a probe, which is how the CPU judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpudiag.checks.check import Case, Check, Topic, workload
from gpudiag.checks.families.builtin import BUILTINS, CLAUSE
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import probe
from gpudiag.errors import BadInput
from gpudiag.numerics.accuracy import RULES
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.formats import FP16, FP32, Format
from gpudiag.numerics.functions import Math

_PACK = "packHalf2x16"
NAMES = (*RULES, "floor", "ceil", "trunc", "round", "roundEven", "fract", _PACK)

_TOPIC = Topic(
    "Some inputs give other results than on the CPU",
    "The specification allows it, but a model that meets such an input gets a rough value, a NaN, or no NaN.",
    key="some-inputs-give-other-results-than-on-the-cpu",
)


@dataclass(frozen=True)
class Function:
    name: str
    input_format: Format = FP32

    @property
    def result_format(self) -> Format:
        return FP16 if self.name == _PACK else self.input_format

    @property
    def input_count(self) -> int:
        return 1 << (32 if self.input_format == FP32 else 16)

    @property
    def constants(self) -> dict[str, object]:
        """For snippets/sweep/under_test.glsl."""
        group, scalar = BUILTINS[f"builtin.{self.name}"].group, "float" if self.input_format == FP32 else "float16_t"
        return {"function": self.name, "group": group, "F": scalar, "format": self.input_format.name}

    def bounds(self, m: Math, a: Bounds) -> Bounds:
        if self.name == _PACK:
            return rounded(m.load(a), FP16)
        return exactly(BUILTINS[f"builtin.{self.name}"].reference(m.at(self.input_format), a=a))

    @cached_property
    def case(self) -> Case:
        check = Check(
            name=f"sweep.{self.name}",
            kind="probe",
            build=self._build,
            axes={"format": workload("fp32", "fp16", quiet=True)},
            topic=_TOPIC,
            clause=CLAUSE,
        )
        return check.case(format=self.input_format.name)

    def _build(self, setup: Setup) -> Plan:
        stage = "compute" if setup.info.dialect.has("compute") else "fragment"
        staged = Setup(setup.name, {"stage": stage}, setup.info, setup.seed, setup.inputs)
        ones = {"a": np.ones((1, 1), np.float32)}
        return probe(staged, "sweep/stream.glsl", ones, self.bounds, lanes=1, constants=self.constants)


def sweep_cases() -> dict[str, Case]:
    return {function.case.id: function.case for function in select_functions(())}


def select_functions(names: Sequence[str]) -> list[Function]:
    """All of them if none is named. Each comes in fp32, and in fp16 for the targets that can compute in it."""
    known = {name.lower(): name for name in NAMES} | {"1/x": "reciprocal"}
    for name in names:
        if name.lower() not in known:
            raise BadInput(f"There is no sweep of {name!r}. The functions are: {', '.join(NAMES)}.")
    chosen = dict.fromkeys(known[name.lower()] for name in names or NAMES)
    return [Function(name, of) for of in (FP32, FP16) for name in chosen if (name, of) != (_PACK, FP16)]
