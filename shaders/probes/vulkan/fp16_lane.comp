// Picks lanes of a half vector by indices that arrive at run time, as ncnn's permute does.
#needs float16
#include "half_lane"

f16vec4 probe(f16vec4 halves, uvec4 index) {
    return f16vec4(lane(halves, index.x), lane(halves, index.y), lane(halves, index.z), lane(halves, index.w));
}

#include "typed_main"
