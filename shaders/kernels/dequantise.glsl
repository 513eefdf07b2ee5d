// Signed bytes, packed four to a word, back to floats: (byte - zero point) * scale.
#include "int8_unpack"
uniform int zero_point;

vec4 probe(uvec4 a, vec4 b) {
    return vec4(signed_bytes(a) - zero_point) * b;
}

#include "probe_main"
