"""Faults planted at the target boundary: the rest of the program cannot tell them from a broken driver."""

import re

from msgspec.structs import replace

from gpudiag.checks.catalog import find_case
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial


class FaultyTarget:
    """Passes each shader through `rewrite`, and each outcome through `damage(job, outcome)`."""

    def __init__(self, target, rewrite=lambda source: source, damage=lambda job, outcome: outcome):
        self.info, self.slots = target.info, target.slots
        self._target, self._rewrite, self._damage = target, rewrite, damage

    def run(self, job, timeout, slot=0):
        passes = tuple(
            replace(each, module=replace(each.module, text=self._rewrite(each.module.text))) for each in job.passes
        )
        return self._damage(job, self._target.run(replace(job, passes=passes), timeout, slot))

    def close(self):
        pass


def macro(definition, when=""):
    """A rewrite that redefines a built-in, in shaders that match `when`. The macro may call the built-in."""
    return lambda source: source.replace("\n", f"\n#define {definition}\n", 1) if re.search(when, source) else source


def result_of(target, case_id, **trial):
    return run_trial(target, Trial(find_case(case_id), **trial)).result
