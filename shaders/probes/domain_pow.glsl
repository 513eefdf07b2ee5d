// Squares and cubes of negative numbers, which GLSL leaves undefined for pow.
#when exponent=uniform
uniform vec4 exponents;
#otherwise
const vec4 exponents = vec4(2.0, 3.0, 2.0, 3.0);
#end

vec4 probe(vec4 a) {
#when power=pow
    return pow(a, exponents);
#otherwise
    return a * a * mix(vec4(1.0), a, greaterThan(exponents, vec4(2.5)));
#end
}

#include "probe_main"
