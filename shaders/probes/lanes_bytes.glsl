// Signed bytes out of a 32-bit word, as quantised weights are stored.
vec4 probe(uvec4 a) {
    return vec4(ivec4(a << uvec4(24u, 16u, 8u, 0u)) >> 24);
}

#include "probe_main"
