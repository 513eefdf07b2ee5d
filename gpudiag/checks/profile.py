"""The measured profile: what a target does, beside what it says of itself."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from gpudiag.checks.plan import Plan, Setup
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array


def measuring(
    setup: Setup,
    plan: Plan,
    name: str,
    measured: Callable[[Mapping[str, Array]], str],
    advertised: str,
    each_stage: bool = False,
) -> Plan:
    """Adds a fact. Of a check that runs in both stages, only the first gives it, unless `each_stage` is set."""
    first_stage = "fragment" if setup.info.dialect.has("fragment") else "compute"
    if setup.inputs or not (each_stage or setup.axes.get("stage", first_stage) == first_stage):
        return plan
    return replace(plan, measure=lambda tensors: {name: f"{measured(tensors)} (advertised: {advertised})"})


def in_words(value: float) -> str:
    return f"{value:g}".replace("nan", "NaN").replace("inf", "infinity")


def on_request(info: TargetInfo, feature: str, otherwise: str) -> str:
    """What a target advertises about one of Vulkan's float controls, which shaders get only by asking."""
    return "available on request" if info.dialect.has(feature) else otherwise
