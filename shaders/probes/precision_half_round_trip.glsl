// Packs and at once unpacks, as code does that wants fp16's rounding in fp32. A compiler may drop the pair.
#needs pack16
#when between=xor
uniform uint zero;
#end

vec2 through_half(vec2 x) {
#when between=nothing
    return unpackHalf2x16(packHalf2x16(x));
#otherwise
    return unpackHalf2x16(packHalf2x16(x) ^ zero);
#end
}

vec4 probe(vec4 a) {
    return vec4(through_half(a.xy), through_half(a.zw));
}

#include "probe_main"
