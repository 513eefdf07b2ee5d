"""Topics that several families share. Cases on one topic make one finding, so there are few of them."""

from gpudiag.checks.check import Topic

LOST_NAN = Topic(
    "NaN or infinity is lost on its way",
    "A bad value turns into an ordinary number, so nothing warns of it, and masks made of infinity stop working.",
    key="nan-or-infinity-is-lost-on-its-way",
)
SUBNORMALS = Topic(
    "The tiniest numbers become zero",
    "An epsilon below the smallest normal number no longer prevents a division by zero.",
    key="the-tiniest-numbers-become-zero",
)
HALF_ROUNDING = Topic(
    "Narrowing to fp16 does not round to nearest",
    "Results kept in fp16 drift away from the CPU's, and an overflow may not show as infinity.",
    key="narrowing-to-fp16-does-not-round-to-nearest",
)
LOW_PRECISION = Topic(
    "mediump and lowp have fewer than 32 bits",
    "Shaders that do not ask for highp keep about three digits, and overflow above 65,504.",
    key="mediump-and-lowp-have-fewer-than-32-bits",
)
UNDEFINED_INPUTS = Topic(
    "Undefined inputs give other results than on the CPU",
    "Code that passes such inputs, as in pow of a negative number, must handle them itself.",
    quiet=True,
    key="undefined-inputs-give-other-results-than-on-the-cpu",
)
STORAGE = Topic(
    "Values change on their way to or from the GPU",
    "Any model's weights and results are damaged, whatever its shaders compute.",
    key="values-change-on-their-way-to-or-from-the-gpu",
)
MISCOMPILED = Topic(
    "The compiler gets plain code wrong",
    "Any shader that uses the same construct can give wrong results.",
    key="the-compiler-gets-plain-code-wrong",
)
LARGE_ANGLES = Topic(
    "sin, cos and tan lose accuracy at large angles",
    "Position encodings such as RoPE, which take the sine of large numbers, drift or turn to noise.",
    key="sin-cos-and-tan-lose-accuracy-at-large-angles",
)
TANH_OVERFLOW = Topic(
    "tanh fails on large inputs",
    "GELU and tanh layers give NaN or wrong values once an activation is large.",
    key="tanh-fails-on-large-inputs",
)
INEXACT_MOD = Topic(
    "Whole numbers do not divide exactly as floats",
    "mod(n, n) can be n and floor(n / n) can be 0, so index arithmetic in floats reads the wrong element.",
    key="whole-numbers-do-not-divide-exactly-as-floats",
)
