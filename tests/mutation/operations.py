"""Faults in each operator and built-in: in one lane, input range, stage, width or precision.

The ranges follow from where the specification bounds a function, never from the suite's own inputs.
"""

import random
import re
from functools import partial

from gpudiag.checks.catalog import all_checks
from gpudiag.checks.families.builtin import BUILTINS
from gpudiag.numerics.formats import FP32
from tests.mutation.mutant import Mutant

# Relative and absolute error. The usual one is some 2,000 ULP; a looser specification needs more.
_USUAL_ERROR, _NARROW_ERROR = (2e-4, 0.0), (0.05, 0.05)
_ERRORS = {
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "atan2"), (2e-3, 2e-3)),
    # Near zero, their equations in exp and log allow an absolute error.
    **dict.fromkeys(("sinh", "tanh", "asinh", "acosh", "atanh", "log", "log2"), (2e-4, 1e-5)),
    **dict.fromkeys(("fract", "modf_fraction", "modf_whole", "floor", "trunc", "round", "roundEven"), (2e-4, 1e-6)),
    **dict.fromkeys(("step", "smoothstep", "bool_to_float", "refract", "cross"), (2e-4, 1e-6)),
    **dict.fromkeys(("unpackHalf2x16", "unpackUnorm4x8", "unpackSnorm4x8"), (0.02, 0.0)),  # mediump in GLSL ES
}
# The powers of two between which the first operand's faulty range lies.
_USUAL_REACH = {"f": (-12, 12), "i": (4, 30), "u": (4, 30)}
_REACH = {
    **dict.fromkeys(("asin", "acos", "atanh"), (-8, -1)),
    **dict.fromkeys(("sin", "cos", "tan"), (-8, 1)),
    **dict.fromkeys(("exp", "exp2", "sinh", "cosh", "tanh"), (-8, 5)),
    **{f"unpack{kind}4x8": (3, 6) for kind in ("Unorm", "Snorm")},
    **{f"unpack{kind}2x16": (10, 14) for kind in ("Unorm", "Snorm")},
    "acosh": (0, 12),
    "intBitsToFloat": (24, 30),  # smaller numbers make subnormals
    "unpackHalf2x16": (11, 14),
}
_ONLY_TRUTHS = ("any", "all", "not", "bool_to_float")
_SCALAR = re.compile(r"float|int|uint|bool")


def _wrong(value, kind, error):
    """`kind` is the GLSL type of one lane."""
    if kind == "bool":
        return f"!{value}"
    if kind in ("int", "uint"):
        return f"{value} ^ {kind}(4)"
    return f"{kind}(float({value}) * {1 + error[0]} + {error[1]})"


def _rewritten(name, error, where, only_in, source):
    """Wraps the function `op_<name>`. `where` is a condition on the lane `i` and its first operand `x`."""
    head = re.search(rf"^(\w+) op_{name}\((.*?)\) \{{.*$", source, re.M)
    if not head or not re.search(only_in, source):
        return source
    result, parameters = head[1], head[2]
    arguments = ", ".join(parameter.split()[-1] for parameter in parameters.split(", "))
    lane, lanes = ("", 1) if _SCALAR.fullmatch(result) else ("[i]", 4)
    kind = {"bvec4": "bool", "ivec4": "int", "uvec4": "uint", "vec4": "float", "f16vec4": "float16_t"}.get(
        result, result
    )
    wrapper = f"""{head[0].replace(f"op_{name}(", f"sound_{name}(", 1)}
        {result} op_{name}({parameters}) {{
            {result} r = sound_{name}({arguments});
            for (int i = 0; i < {lanes}; i++) {{
                float x = float(a{lane});
                if ({where}) r{lane} = {_wrong(f"r{lane}", kind, error)};
            }}
            return r;
        }}"""
    return source.replace(head[0], wrapper)


def _faults_of(builtin, rng):
    """By name: the error, where it strikes, what a shader must hold to be struck, and the cases that can be."""
    error = _ERRORS.get(builtin.name, _USUAL_ERROR)
    lane, vector = rng.randrange(4), rf"vec4 op_{builtin.name}\("
    faults = {
        f"lane {lane}": (error, f"i == {lane}", vector, "width=vec4"),
        "fragment only": (error, "true", "gl_FragCoord", "stage=fragment"),
        "compute only": (error, "true", "local_size_x", "stage=compute"),
        "vector only": (error, "true", vector, "width=vec4"),
    }
    if builtin.scalar:
        faults["scalar only"] = (error, "true", rf"(?<!vec4) op_{builtin.name}\(", "width=scalar")
    if builtin.mediump:
        faults["mediump only"] = (_NARROW_ERROR, "true", "precision mediump float", "precision=mediump")
    chosen = dict([rng.choice(list(faults.items()))])
    if builtin.name not in _ONLY_TRUTHS:
        operand = next(iter(builtin.regions.values()))(0, FP32)[0].dtype.kind
        low = 2 ** rng.uniform(*_REACH.get(builtin.name, _USUAL_REACH[operand]))
        where = f"x >= {low:.4e} && x <= {low * 1.25:.4e}"
        chosen[f"from {low:.4g} to {low * 1.25:.4g}"] = (error, where, "", "")
    return chosen


def operation_mutants(seed):
    """Two for each built-in, and one for each of Vulkan's fp16 ones."""
    rng = random.Random(seed)
    for check, builtin in BUILTINS.items():
        for label, (error, where, only_in, choice) in _faults_of(builtin, rng).items():
            target = "gles" if label == "mediump only" else "gl"
            # GLSL permits this error, and Mesa's own asin and acos are already a quirk. Vulkan forbids it.
            if builtin.name in ("asin", "acos") and target == "gl":
                target, error = (target, _NARROW_ERROR) if label == "fragment only" else ("vulkan", error)
            rewrite = partial(_rewritten, builtin.name, error, where, only_in)
            yield Mutant(f"{builtin.name}: {label}", target, (f"{check}:*{choice}*",), rewrite)
    for check in all_checks():
        family, name = check.split(".")
        if family == "fp16" and f"builtin.{name}" in BUILTINS:
            lane = rng.randrange(4)
            rewrite = partial(_rewritten, name, (0.02, 0.02), f"i == {lane}", "f16vec4")
            yield Mutant(f"{name}: fp16, lane {lane}", "vulkan", (check,), rewrite)
