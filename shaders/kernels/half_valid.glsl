// Whether the low or the high half of each word is neither NaN nor infinite.
#include "half_test"
uniform int high;

bool valid(uint word) {
    bvec2 both = valid_halves(word);
    return high == 1 ? both.y : both.x;
}

uvec4 probe(uvec4 a) {
    return uvec4(valid(a.r), valid(a.g), valid(a.b), valid(a.a));
}

#include "probe_main"
