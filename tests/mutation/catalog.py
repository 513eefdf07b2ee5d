"""Every planted fault, and the targets that they are planted in."""

from contextlib import contextmanager

import numpy as np
from msgspec.structs import replace

from gpudiag.targets.discovery import open_targets
from tests import test_kernels, test_probes, test_vulkan_checks
from tests.mutation.implementations import implementation_mutants
from tests.mutation.mutant import Mutant
from tests.mutation.operations import operation_mutants
from tests.test_kernels import swap

# No driver here offers a subnormal mode, so one is made to claim both. It honours one of them by chance.
_CLAIMING = "vulkan, claiming every mode"

# A check, its target, a piece of its shader, and what the driver makes of that.
_SWAPS = [
    ("builtin.float_to_uint", "gl", "(vec4 a) { return uvec4(a); }", "(vec4 a) { return uvec4(ivec4(a)); }"),
    ("algebra.cancel", "gl", "b.zw - kept.zw", "a.zw - kept.zw"),
    ("domain.pow", "gl", "pow(a, exponents)", "pow(a, exponents.xxzz)"),
    ("domain.remainder", "gl", "a % b", "(a & (b - 2))"),
    ("precision.product", "gles", "max(x * y, y)", "max(min(x * y, 1024.0), y)"),
    ("float_controls.subnormals", _CLAIMING, "return a + b;", "return a - b;"),
]


@contextmanager
def opened_targets():
    found = open_targets(["gl", "gles", "vulkan"])
    try:
        assert not found.unavailable, found.unavailable
        targets = {target.info.id: target for target in found.opened}
        yield targets | {_CLAIMING: test_vulkan_checks.ClaimsEveryMode(targets["vulkan"])}
    finally:
        found.close()


def _damaging(change):
    """Applies `change` to all that is read back, as 32-bit words."""

    def damage(job, outcome):
        def damaged(reads):
            return {name: change(np.frombuffer(data, np.uint32)).tobytes() for name, data in reads.items()}

        return replace(outcome, passes=tuple(replace(each, reads=damaged(each.reads)) for each in outcome.passes))

    return damage


def _kept_in_halves(words):
    with np.errstate(over="ignore"):
        return words.view(np.float32).astype(np.float16).astype(np.float32)


def _from_other_tests():
    planted = [
        *(
            (case, "gles" if case.startswith("precision.product") else "gl", bug)
            for case, bug, _ in test_probes.PLANTED
        ),
        *((case, "gles", bug) for case, bug in test_kernels.PLANTED.items()),
        *((case, "vulkan", bug) for case, bug, *_ in test_vulkan_checks.PLANTED),
    ]
    for number, (case, target, bug) in enumerate(planted):
        # A few strike only a workaround's variant, which the diagnosis runs and the default suite does not.
        yield Mutant(f"{case} (planted {number})", target, (case.partition(":")[0], case), bug)


def all_mutants(seed):
    return [
        *operation_mutants(seed),
        *implementation_mutants(),
        *_from_other_tests(),
        Mutant("float targets hold halves", "gl", ("storage.render:*rgba32f*",), damage=_damaging(_kept_in_halves)),
        *(Mutant(f"{check}: {new}", target, (check,), swap(old, new)) for check, target, old, new in _SWAPS),
    ]
