// A uniform of every type. In this order they fit the 128 bytes of push constants that any Vulkan device has.
uniform vec4 f4;
uniform vec3 f3;
uniform float f1;
uniform ivec4 i4;
uniform ivec3 i3;
uniform int i1;
uniform uvec4 u4;
uniform uvec3 u3;
uniform uint u1;
uniform vec2 f2;
uniform ivec2 i2;
uniform uvec2 u2;

uvec4 probe(ivec4 a) {
    if (a.x == 0) return floatBitsToUint(f4);
    if (a.x == 1) return floatBitsToUint(vec4(f3, f1));
    if (a.x == 2) return uvec4(i4);
    if (a.x == 3) return uvec4(i3, i1);
    if (a.x == 4) return u4;
    if (a.x == 5) return uvec4(u3, u1);
    if (a.x == 6) return uvec4(floatBitsToUint(f2), i2);
    return u2.xyxy;
}

#include "probe_main"
