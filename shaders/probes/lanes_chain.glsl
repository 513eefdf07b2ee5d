// A chained assignment to three lanes, in a helper, under a branch on a uniform.
uniform int enabled;

vec3 filled(vec3 v, float value) {
    if (enabled != 0) {
        v.r = v.g = v.b = value;
        return v;
    }
    return -v;
}

vec4 probe(vec4 a) {
    return vec4(filled(a.xyz, a.w), a.x);
}

#include "probe_main"
