// The compiler's answer for literals, less the GPU's for the same numbers as uniforms. Each lane has its own function.
uniform vec2 operands;

vec4 results(int row, float x, float y) {
    if (row == 0) return vec4(x + y, x * y, x / y, mod(x, y));
    if (row == 1) return vec4(min(x, y), max(x, y), floor(y), float(int(y)));
    if (row == 2) return vec4(pow(x, y), exp(y), exp2(y), log(x));
    return vec4(sqrt(x), inversesqrt(x), sin(y), cos(y));
}

vec4 probe(ivec4 a) {
    return results(a.x, $literals) - results(a.x, operands.x, operands.y);
}

#include "probe_main"
