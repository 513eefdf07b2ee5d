"""Every shader of ncnn and of llama.cpp becomes an experiment, and the driver builds it. `-s` prints the counts."""

from collections import Counter

from msgspec.structs import replace

from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.bare import load_proposal, propose
from gpudiag.experiments.sources import Flags
from gpudiag.running.attempt import Trial


def outcome_of(target, shader, flags):
    """Nothing is dispatched, since the sizes are made up."""
    try:
        proposal = propose(shader, flags)
        experiment = load_proposal(proposal.with_zeros(), shader)
        job = Trial(experiment.cases[0], library=experiment.library).prepare(target.info).job
    except Unsupported as reason:
        return "skipped", str(reason)
    except BadInput as problem:
        return "refused", str(problem)
    outcome = target.run(replace(job, passes=tuple(replace(each, groups=(0, 0, 0)) for each in job.passes)), 5)
    if outcome.status == "hung":
        return "loads, and the driver takes over 5 s to build it", ""
    if outcome.status != "done":
        return outcome.status, outcome.message
    return "loads, and asks for sizes" if proposal.to_give else "loads, with everything guessed", ""


def tally(framework, outcomes):
    print(f"\n{framework}, {len(outcomes)} shaders: {dict(Counter(kind for kind, _ in outcomes.values()))}")
    left = {name: outcome for name, outcome in outcomes.items() if outcome[1]}
    for name, (kind, reason) in left.items():
        print(f"  {name}: {kind}: {reason.splitlines()[0]}")
    return left


def test_ncnn(ncnn_shaders, vulkan):
    shaders = [each for each in sorted(ncnn_shaders.glob("*.comp")) if "void main" in each.read_text()]
    flags = Flags({"ncnn_subgroupSize": str(vulkan.info.limits["subgroup_size"])})
    left = tally("ncnn", {each.name: outcome_of(vulkan, each, flags) for each in shaders})
    assert len(left) <= 0.1 * len(shaders)


def test_llama_cpp(llama_shaders, llama_defines, vulkan):
    """Each in the first variant that its build makes with no cooperative matrices."""
    variants = {each: list(llama_defines(each.name).values()) for each in sorted(llama_shaders.glob("*.comp"))}
    unbuilt = ("not built", "Its build needs a compiler with other extensions.")
    outcomes = {
        each.name: outcome_of(vulkan, each, Flags(found[0])) if found else unbuilt for each, found in variants.items()
    }
    assert len(tally("llama.cpp", outcomes)) <= 0.2 * len(variants)
