// Computed as written, each lane is 0 or one unit in the last place, whichever way it rounds: its fraction bits are 0.
// Regrouping the sum (x and y) or fusing the product (z and w) leaves others.
#needs precise

uvec4 probe(vec4 a, vec4 b, vec4 c) {
    precise vec2 kept = (a.xy + b.xy) - a.xy;
    precise vec2 residue = a.zw * b.zw + c.zw;
    return floatBitsToUint(vec4(kept, residue)) & 0x7FFFFFu;
}

#include "probe_main"
