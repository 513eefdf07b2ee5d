// The low or the high half of each word, as a float.
#include "half_decode"
uniform int high;

float decoded(uint word) {
    vec2 both = decode_halves(word);
    return high == 1 ? both.y : both.x;
}

vec4 probe(uvec4 a) {
    return vec4(decoded(a.r), decoded(a.g), decoded(a.b), decoded(a.a));
}

#include "probe_main"
