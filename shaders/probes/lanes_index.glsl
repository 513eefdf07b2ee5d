// Reads and writes lanes that are chosen at run time.
vec4 probe(vec4 a, ivec4 b) {
    b &= 3;  // padding texels hold junk
    vec4 picked = vec4(a[b.x], a[b.y], a[b.z], a[b.w]);
    picked[b.x] += 100.0;
    return picked;
}

#include "probe_main"
