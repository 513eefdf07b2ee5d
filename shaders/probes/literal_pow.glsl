// A helper squares a small number, which a compiler may work out by itself.
#when operand=uniform
uniform float small;
#otherwise
const float small = 1e-6;
#end

float scaled_square(float x) {
#when power=pow
    return 1e12 * pow(x, 2.0);
#otherwise
    return 1e12 * (x * x);
#end
}

vec4 probe(vec4 a) {
    return a * scaled_square(small);
}

#include "probe_main"
