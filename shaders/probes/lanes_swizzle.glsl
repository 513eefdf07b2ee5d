// Swizzles that reorder and repeat lanes, on both sides of an assignment and overlapping their source.
vec4 probe(vec4 a, vec4 b) {
    vec4 v = a.wzyx;
    v.zx += b.xy;
    v.xyw = v.ywx;
    return v * b.wwzz + vec4(a.y, b.zw, a.x).barg;
}

#include "probe_main"
