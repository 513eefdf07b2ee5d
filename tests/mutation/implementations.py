"""Built-ins as careless drivers implement them. Each replaces the function in every shader that calls it."""

import re

from tests.faults import macro
from tests.mutation.mutant import Mutant

# The function with its parameters, and what the driver computes for one lane.
_CARELESS = [
    ("abs(x)", "x < -1e30 ? x : abs(x)"),
    ("sign(x)", "x < 0.0 ? -1.0 : 1.0"),
    ("sign(x)", "abs(x) < 1e-30 ? 0.0 : sign(x)"),
    ("floor(x)", "trunc(x)"),
    ("floor(x)", "abs(x) > 3e9 ? sign(x) * 2147483648.0 : floor(x)"),
    ("floor(x)", "x < 0.0 ? trunc(x) - 1.0 : floor(x)"),
    ("ceil(x)", "floor(x) + 1.0"),
    ("ceil(x)", "ceil(x - 1e-7)"),
    ("trunc(x)", "floor(x)"),
    ("round(x)", "floor(x + 0.5)"),
    ("roundEven(x)", "sign(x) * floor(abs(x) + 0.5)"),
    ("roundEven(x)", "abs(x) > 1024.0 && fract(x) == 0.5 ? ceil(x) : roundEven(x)"),
    ("fract(x)", "x - trunc(x)"),
    ("fract(x)", "abs(x) > 65536.0 ? 0.0 : fract(x)"),
    ("radians(x)", "x * 0.0174533"),
    ("degrees(x)", "x * 57.2958"),
    ("exp(x)", "exp(x) * 1.000002"),
    ("exp(x)", "exp(max(x, -85.0))"),
    ("exp(x)", "exp(min(x, 88.0))"),
    ("exp(x)", "x == 0.0 ? 0.9999 : exp(x)"),
    ("exp(x)", "x > 10.0 && x < 10.1 ? exp(x) * 1.0002 : exp(x)"),
    ("exp2(x)", "exp2(min(x, 127.0))"),
    ("log(x)", "log2(x) * 0.693147"),
    ("log(x)", "log(max(x, 1e-37))"),
    ("log2(x)", "abs(x - 1.0) < 1e-4 ? 0.0 : log2(x)"),
    ("log2(x)", "x > 1000.0 && x < 1004.0 ? log2(x) * 1.0002 : log2(x)"),
    ("sqrt(x)", "x == 0.0 ? uintBitsToFloat(0x7FC00000u) : sqrt(x)"),
    ("sqrt(x)", "sqrt(x) * 1.000002"),
    ("inversesqrt(x)", "inversesqrt(x + 1e-30)"),
    ("pow(x, y)", "pow(x, y) * 1.00005"),
    ("pow(x, y)", "y == 2.0 ? pow(x, y) * 1.0002 : pow(x, y)"),
    ("pow(x, y)", "y > 10.0 && y < 12.0 && x > 1.5 ? pow(x, y) * 1.001 : pow(x, y)"),
    ("pow(x, y)", "x > 100.0 && x < 125.0 && y > 1.0 && y < 1.5 ? pow(x, y) * 1.001 : pow(x, y)"),
    ("pow(x, y)", "x == 0.0 && y > 0.0 ? 1.0 : pow(x, y)"),
    ("sin(x)", "sin(x) * 1.0002"),
    ("sin(x)", "abs(x) > 50.0 && abs(x) < 51.0 ? 0.0 : sin(x)"),
    ("sin(x)", "abs(x) > 110.0 && abs(x) < 120.0 ? 0.0 : sin(x)"),
    ("sin(x)", "abs(x) > 1000.0 && abs(x) < 1100.0 ? 0.0 : sin(x)"),
    ("cos(x)", "abs(x) < 0.04 ? 1.0 : cos(x)"),
    ("cos(x)", "cos(clamp(x, -300.0, 300.0))"),
    ("tan(x)", "clamp(tan(x), -100.0, 100.0)"),
    ("asin(x)", "abs(x) < 0.2 ? x : asin(x)"),
    ("asin(x)", "asin(clamp(x, -0.9999, 0.9999))"),
    ("acos(x)", "x == -1.0 ? 0.0 : acos(x)"),
    ("sinh(x)", "abs(x) > 3.0 ? sign(x) * exp(abs(x)) * 0.5 : sinh(x)"),
    ("cosh(x)", "cosh(clamp(x, -85.0, 85.0))"),
    ("tanh(x)", "tanh(clamp(x, -5.0, 5.0))"),
    ("tanh(x)", "abs(x) < 0.05 ? x : tanh(x)"),
    ("tanh(x)", "x < -41.0 ? 1.0 : tanh(x)"),
    ("tanh(x)", "(exp(2.0 * x) - 1.0) / (exp(2.0 * x) + 1.0)"),
    ("asinh(x)", "x > 1000.0 && x < 1250.0 ? asinh(x) * 1.0002 : asinh(x)"),
    ("asinh(x)", "x < -50.0 && x > -60.0 ? asinh(x) * 1.01 : asinh(x)"),
    ("acosh(x)", "x > 20.0 ? log(2.0 * x) : acosh(x)"),
    ("atanh(x)", "atanh(clamp(x, -0.99999, 0.99999))"),
    ("mod(x, y)", "x - y * trunc(x / y)"),
    ("mod(x, y)", "mod(x, abs(y))"),
    ("step(x, y)", "y > x ? 1.0 : 0.0"),
    ("smoothstep(x, y, z)", "clamp((z - x) / (y - x), 0.0, 1.0)"),
    ("fma(x, y, z)", "x * y + z * 1.000001"),
]


def _replacing(signature, body):
    """Overloads of the function for floats and their vectors, and a macro that leads calls to them."""
    name, parameters = signature.rstrip(")").split("(")
    names = parameters.split(", ")
    lines = [f"float careless({', '.join(f'float {each}' for each in names)}) {{ return {body}; }}"]
    for size in (2, 3, 4):
        lanes = (f"careless({', '.join(f'{each}[{lane}]' for each in names)})" for lane in range(size))
        declared = ", ".join(f"vec{size} {each}" for each in names)
        lines.append(f"vec{size} careless({declared}) {{ return vec{size}({', '.join(lanes)}); }}")
    lines.append(f"#define {name} careless\n")

    def rewrite(source):
        if not re.search(rf"\b{name}\(", source):
            return source
        return re.sub(r"\A(#(version|extension).*\n)+", lambda top: top[0] + "\n".join(lines), source)

    return name, rewrite


_MACROS = [
    ("min", "min(a, b) min(a, max(b, -3e38))"),
    ("max", "max(a, b) ((a + b + abs(a - b)) * 0.5)"),
    ("clamp", "clamp(x, low, high) max(x, low)"),
    ("atan2", "atan(y, x) atan((y) / (x))"),
    ("isnan", "isnan(x) isnan(min(max(x, 0.), 1.))"),
    ("isinf", "isinf(x) isinf(max(x, 0.0))"),
    ("length", "length(v) sqrt(dot(v, v) + 1e-20)"),
    ("normalize", "normalize(v) ((v) / (length(v) + 1e-12))"),
    ("packUnorm4x8", "packUnorm4x8(v) packUnorm4x8(floor((v) * 255.0) / 255.0)"),
    ("packSnorm2x16", "packSnorm2x16(v) packSnorm2x16(trunc((v) * 32767.0) / 32767.0)"),
    ("packUnorm2x16", "packUnorm2x16(v) packUnorm2x16(fract(v))"),
    ("unpackSnorm4x8", "unpackSnorm4x8(w) (unpackSnorm4x8(w) * (127.0 / 128.0))"),
    ("packHalf2x16", "packHalf2x16(v) ((packHalf2x16(v) & 0xFFFFu) | 0x5BCD0000u)"),
    ("findMSB", "findMSB(x) max(findMSB(x), 0)"),
    ("findLSB", "findLSB(x) min(findLSB(x), 30)"),
    ("bitCount", "bitCount(x) (bitCount(x) & 31)"),
    ("bitfieldExtract", "bitfieldExtract(x, at, bits) bitfieldExtract(x, at, (bits) & 31)"),
    ("bitfieldInsert", "bitfieldInsert(x, y, at, bits) bitfieldInsert(x, y, at, (bits) & 31)"),
    ("ldexp", "ldexp(x, e) ldexp(x, clamp(e, -110, 110))"),
    ("transpose", "transpose(m) (m)"),
]


def implementation_mutants():
    for signature, body in _CARELESS:
        name, rewrite = _replacing(signature, body)
        target = "vulkan" if name == "asin" else "gl"  # only Vulkan bounds its error
        yield Mutant(f"{signature} = {body}", target, (f"builtin.{name}", *["domain.sin"] * (name == "sin")), rewrite)
    for check, definition in _MACROS:
        yield Mutant(definition, "gl", (f"builtin.{check}",), macro(definition, when=rf"op_{check}\("))
