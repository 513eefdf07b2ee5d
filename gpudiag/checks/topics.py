"""Topics that several families share. Cases on one topic make one finding, so there are few of them."""

from gpudiag.checks.check import Topic

LOST_NAN = Topic(
    "NaN or infinity is lost on its way",
    "A bad value turns into an ordinary number, so nothing warns of it, and masks made of infinity stop working.",
)
SUBNORMALS = Topic(
    "The tiniest numbers become zero",
    "An epsilon below the smallest normal number no longer prevents a division by zero.",
)
HALF_ROUNDING = Topic(
    "Narrowing to fp16 does not round to nearest",
    "Results kept in fp16 drift away from the CPU's, and an overflow may not show as infinity.",
)
LOW_PRECISION = Topic(
    "mediump and lowp have fewer than 32 bits",
    "Shaders that do not ask for highp keep about three digits, and overflow above 65,504.",
)
UNDEFINED_INPUTS = Topic(
    "Undefined inputs give other results than on the CPU",
    "Code that passes such inputs, as in pow of a negative number, must handle them itself.",
    quiet=True,
)
STORAGE = Topic(
    "Values change on their way to or from the GPU",
    "Any model's weights and results are damaged, whatever its shaders compute.",
)
MISCOMPILED = Topic(
    "The compiler gets plain code wrong",
    "Any shader that uses the same construct can give wrong results.",
)
