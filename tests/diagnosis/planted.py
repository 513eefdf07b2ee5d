"""Broken drivers for the diagnosis to explain."""

import re

from gpudiag.checks.catalog import select
from gpudiag.session import Request, run_checks
from tests.faults import FaultyTarget, macro

MINIMUM = (
    "binary.minimum:nan_mask=bool",
    "binary.minimum:nan_mask=float",
    "binary.minimum:nan_mask=float,nan_test=bits",
    "binary.minimum:nan_mask=bool,nan_test=bits",
    "binary.minimum:layout=unpacked",
    "binary.maximum:nan_mask=bool",
    "binary.maximum:nan_mask=float",
)

rough_exp = macro("exp(x) (exp(x) * 1.0003)")
wrong_tanh = macro("tanh(x) (tanh(x) * 0.9)")


def leaky_float_mask(source):
    return re.sub(r"\bvec4\(is_nan\(a\)\)", r"(\g<0> + 1e-20)", source)


def bit_test_spoils_vec4_min(source):
    """Finite wrong values, as the float mask's cure left them on the Radeon."""
    return macro("min(x, y) (min(x, y) * 0.25)", when=r"(?s)0x7F800000u.*bvec4|bvec4.*0x7F800000u")(source)


def together(*rewrites):
    def rewrite(source):
        for each in rewrites:
            source = each(source)
        return source

    return rewrite


class Counting(FaultyTarget):
    """Counts its jobs, and ends those whose source matches `when` with `outcome`."""

    def __init__(self, target, when, outcome, **faults):
        super().__init__(target, **faults)
        self.when, self.outcome, self.jobs, self.ended = when, outcome, 0, 0

    def run(self, job, timeout, slot=0):
        self.jobs += 1
        if any(re.search(self.when, each.module.text) for each in job.passes):
            self.ended += 1
            return self.outcome
        return super().run(job, timeout, slot)


def diagnosed(target, *patterns, **options):
    return run_checks([target], Request(select(patterns)), **options)


def findings_of(target, *patterns):
    return diagnosed(target, *patterns).report.targets[0].findings


def faults_of(target, *patterns):
    return [finding for finding in findings_of(target, *patterns) if finding.verdict != "quirk"]


def cures(finding):
    return [workaround.change for workaround in finding.workarounds if workaround.verified]


def tried(finding, change):
    return next(workaround for workaround in finding.workarounds if workaround.change == change)
