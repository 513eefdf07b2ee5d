"""A trial, which says what to run, and an attempt, which is what came of it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from gpudiag.checks.check import Case
from gpudiag.checks.plan import Plan, Setup, Tensor
from gpudiag.errors import BadInput
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.ids import Construct
from gpudiag.model.job import Outcome, Status
from gpudiag.model.results import DEFAULT_SEED, CaseResult
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.oracle.oracle import Memo, Oracle
from gpudiag.oracle.values import badness
from gpudiag.running.jobs import Prepared, prepare
from gpudiag.running.programs import Program, programs
from gpudiag.shader.library import SHIPPED, Library

DEFAULT_TIMEOUT = 20.0
_KEPT_VALUES = 256


@dataclass(frozen=True)
class Trial:
    case: Case
    seed: int = DEFAULT_SEED
    library: Library = SHIPPED
    inputs: Mapping[str, Array] = field(default_factory=dict)  # in place of the check's own, by tensor name
    timeout: float = DEFAULT_TIMEOUT
    sharing: tuple[str, ...] = ()  # the checks that share its program, its own included
    recompile: bool = False

    def plan(self, info: TargetInfo) -> Plan:
        check = self.case.check
        with np.errstate(all="ignore"):
            plan = check.build(Setup(check.name, self.case.axes, info, self.seed, self.inputs, self.sharing))
        if not self.inputs:
            return plan
        return replace(plan, tensors=[self._overridden(tensor) for tensor in plan.tensors], same_bounds_as=None)

    def prepare(self, info: TargetInfo, plan: Plan | None = None, memo: Memo | None = None) -> Prepared:
        """Raises Unsupported or BadInput."""
        made = prepare(plan or self.plan(info), self.case.axes, self.library, info, self.case.check.authority, memo)
        return replace(made, job=structs.replace(made.job, recompile=True)) if self.recompile else made

    def _overridden(self, tensor: Tensor) -> Tensor:
        if tensor.name not in self.inputs:
            return tensor
        if (size := self.inputs[tensor.name].size) != math.prod(tensor.layout.shape):
            raise BadInput(f"{tensor.name!r} needs {math.prod(tensor.layout.shape)} values, not {size}.")
        return replace(tensor, values=self.inputs[tensor.name])


@dataclass(frozen=True, eq=False)
class Attempt:
    """A trial's result, with everything that led to it. It is large: keep `without_data()` and `evidence()`."""

    trial: Trial
    info: TargetInfo
    result: CaseResult
    prepared: Prepared | None = None
    outcome: Outcome | None = None
    frames: Sequence[Frame] = ()

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def family(self) -> str:
        return self.case.check.family

    @property
    def status(self) -> Status | None:
        """None if it never reached the target."""
        return self.outcome.status if self.outcome else None

    @property
    def only_together(self) -> bool:
        """Whether a fault was seen in a program that it shared with other checks, and not alone."""
        return bool(self.trial.sharing) and self.result.verdict not in ("pass", "quirk", "skipped")

    @cached_property
    def programs(self) -> tuple[Program, ...]:
        return programs(self.prepared) if self.prepared else ()

    @property
    def suspect_programs(self) -> tuple[Program, ...]:
        """The first wrong pass, where one is known."""
        step = self.result.first_wrong_pass
        return self.programs if step is None else self.programs[step : step + 1] or self.programs

    @cached_property
    def choices(self) -> frozenset[Construct]:
        """Those that its shaders' text may not show. A default workload is no more than the absence of the others."""
        axes = self.case.check.axes
        return frozenset(
            Construct("choice", name, value)
            for name, value in self.case.choices
            if axes[name].role == "setting"
            or (axes[name].role == "workload" and name != "stage" and value != axes[name].values[0])
        )

    def has(self, constructs: Iterable[Construct]) -> bool:
        return any((each.constructs() | self.choices).issuperset(constructs) for each in self.suspect_programs)

    def without_data(self) -> "Attempt":
        """Small enough to keep for every case of a run, and to send from one process to another."""
        if not self.prepared or not self.outcome:
            return self
        job, oracle = self.prepared.job, self.prepared.oracle
        emptied = {name: structs.replace(resource, data=b"") for name, resource in job.resources.items()}
        bare = Oracle(authority=oracle.authority, texelwise=oracle.texelwise)
        prepared = replace(self.prepared, job=structs.replace(job, resources=emptied), oracle=bare)
        return replace(self, prepared=prepared, outcome=Outcome(self.outcome.status), frames=())

    def evidence(self, whole: bool = False) -> Evidence | None:
        """A large probe keeps only its worst texels, with a job that computes just those."""
        prepared, outcome, frames = self.prepared, self.outcome, self.frames
        if not prepared or not outcome:
            return None
        kept: tuple[int, ...] = ()
        if prepared.oracle.texelwise and not whole and frames[0].layout.grid.size > 4 * _KEPT_VALUES:
            prepared, frames, kept = self._worst_texels()
        return Evidence(
            case=self.result.id,
            job=prepared.job,
            # A copy of a frame leaves behind what was worked out from it.
            frames=tuple(frames if whole else map(replace, frames)),
            origins=tuple(shader.origins for shader in prepared.shaders),
            logs=tuple(each.log for each in outcome.passes) + ((outcome.message,) if outcome.message else ()),
            authority=prepared.oracle.authority,
            kept_texels=kept,
            run_seconds=sum(each.run_seconds for each in outcome.passes),
        )

    def _worst_texels(self) -> tuple[Prepared, list[Frame], tuple[int, ...]]:
        output = self.frames[-1]
        lanes = output.layout.grid.lanes
        texels = np.arange(_KEPT_VALUES // lanes)
        if output.bounds:
            scores = badness(output).reshape(-1, lanes).max(axis=1)
            texels = np.sort(np.argpartition(-scores, len(texels))[: len(texels)])

        def cut(values: Array) -> Array:
            return values.reshape(-1, lanes)[texels].reshape(-1, *output.layout.shape[1:])

        inputs = {each.tensor: cut(each.values()) for each in self.frames if each.role == "input"}
        prepared = replace(self.trial, inputs=inputs).prepare(self.info)
        smaller = []
        for each in self.frames:
            small, bounds = prepared.oracle.layouts[each.tensor], each.bounds and each.bounds.map(cut)
            smaller.append(replace(each, layout=small, data=small.pack(cut(each.values())), bounds=bounds))
        return prepared, smaller, tuple(map(int, texels))
