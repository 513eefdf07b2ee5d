"""Small runs on real drivers with planted faults."""

import io
import re
import zipfile

from gpudiag.checks.catalog import select
from gpudiag.report.archive.records import record_of
from gpudiag.session import Request, run_checks
from tests.faults import FaultyTarget

MASKED = "binary.minimum:layout=packed,nan_mask=float,nan_test=builtin"
CURED = "binary.minimum:layout=packed,nan_mask=bool,nan_test=builtin"
SOFTMAX = "softmax.pack4:axis=0,memory=buffer,shape=12x3x5,storage=fp16_packed,workspace_read=first_lane"
TANH = "builtin.tanh:precision=highp,region=ordinary,stage=compute,width=vec4"
MISSED_NAN = "nan.test:nan_test=compare,stage=fragment"  # a real quirk of llvmpipe
FAULTS = (MASKED, SOFTMAX, TANH)


def broken(source):
    """A float NaN mask is never zero, exp() is off by a tenth, and tanh() by a half."""
    source = re.sub(r"\bvec4\((is_nan\(\w+\))\)", r"(vec4(\1) + 1e-30)", source) if "min(" in source else source
    return re.sub(r"\btanh\(", "0.5 * tanh(", re.sub(r"\bexp\(", "1.1 * exp(", source))


def run_on(target, rewrite=lambda source: source, cases=(*FAULTS, CURED, MISSED_NAN)):
    return run_checks([FaultyTarget(target, rewrite)], Request(select(cases)))


def records(run):
    """Its evidence, in a form that can be compared."""
    return {key: record_of(evidence) for key, evidence in run.evidence.items()}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def stored_zip(contents):
    """Without compression, which is quick and leaves the bytes in sight."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return buffer.getvalue()
