// With a boolean selector, the operand that is not selected must have no effect, even when it is NaN.
vec4 probe(vec4 a, vec4 b, uvec4 c) {
    return mix(a, b, bvec4(c));
}

#include "probe_main"
