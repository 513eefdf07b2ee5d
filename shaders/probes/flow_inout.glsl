// A helper's writes must reach the caller through inout and out, and must not through in.
struct Sums {
    vec3 direct;
    float spare;
};

void add(inout Sums sums, vec3 amount) {
    sums.direct += amount;
}

void halve(float value, out float half_of_it) {
    value *= 0.5;
    half_of_it = value;
}

vec4 probe(vec4 a) {
    Sums sums = Sums(vec3(0.0), 0.0);
    add(sums, a.xyz);
    halve(a.w, sums.spare);
    return vec4(sums.direct, sums.spare + a.w);
}

#include "probe_main"
